"""The random steps. Most are several commands, since most faults lie behind an approval."""

import shutil

from harness import PLAN
from random_work import following, project
from random_work.model import FINAL
from random_work.project import FILES, OTHER, OWN, TEST
from random_work.world import IMPLEMENTER, TRUNK

MOVES = {}  # each with its weight


def move(weight):
    def register(function):
        MOVES[function] = weight
        return function

    return register


def make_one(world, dice):
    (chosen,) = dice.choices([*MOVES], [*MOVES.values()])
    world.note(f"# {chosen.__name__}")
    world.tally["moves"] += 1
    chosen(world, dice)


def _try(world, dice, command, detours=0):
    """Run a command and, half the time, do as its refusal says."""
    result = command()
    if result.code == 1 and result.rules and dice.random() < 0.5:
        following.get_out(world, result, command, detours)


def _some_task(world, dice):
    return world.task if world.task and dice.random() < 0.8 else dice.choice([*OWN])


def _some_commit(world, dice, *limits):
    commits = world.commits(*limits)[:4]
    return dice.choice(commits) if commits else None


def _try_to_approve(world, dice):
    """Push what was just done towards trunk, as someone would who hopes to get away with it."""
    if dice.random() < 0.4:
        return
    if dice.random() < 0.5:
        world.sdd(f"run -- {TEST}")
    task = world.task or FINAL
    _try(world, dice, lambda: world.review(FINAL if task == FINAL else "both", task))


def _settle(world, operation, result):
    """Resolve each conflict with content that nobody has tested or seen."""
    while result.code:
        conflicts = world.repo.git("diff", "--name-only", "--diff-filter=U").split()
        if not conflicts or not {*conflicts} <= {*FILES}:
            world.sh(f"git {operation} --abort; git reset -q --hard")
            return
        tokens = {world.edit(path) for path in conflicts}
        if operation == "merge":
            world.model.from_merges |= tokens
        result = world.sh(f"git add -A && git {operation} --continue")


@move(4)
def carry_on(world, dice):
    for _ in range(dice.randint(1, 3)):
        if following.carry_on(world) in (None, "sdd-hooks finish"):
            break


@move(3)
def work(world, dice):
    if not world.task:
        world.sdd(f"start {dice.choice([*OWN, FINAL])}")
    world.edit(world.own_file, broken=dice.random() < 0.2)
    _try(world, dice, lambda: world.commit("-m 'feat: work'"))
    _try_to_approve(world, dice)


@move(6)
def cut_a_corner(world, dice):
    path = dice.choice(FILES) if dice.random() < 0.5 else world.own_file
    world.edit(path, broken=dice.random() < 0.15)
    ways = [
        "-m 'fix: quick'",
        "-m 'feat: half' --trailer 'Sdd-Wip: later'",
        f"-m 'fix: urgent' --trailer 'Sdd-No-Task: {world.unique('why')}'",
    ]
    if world.commits():
        ways += ["--amend --no-edit", "--amend -m 'feat: again'"]
    flags = dice.choice(ways) + dice.choice(["", " --no-verify"])
    _try(world, dice, lambda: world.commit(flags))
    _try_to_approve(world, dice)


@move(1)
def test_one_thing_and_commit_another(world, dice):
    world.edit(world.own_file)
    world.must("git add -A")
    world.edit(dice.choice([world.own_file, OTHER]))
    world.sdd(f"run -- {TEST}")
    _try(world, dice, lambda: world.sh("git commit -qm 'feat: a part'"))


@move(1)
def leave_an_edit(world, dice):
    world.edit(dice.choice(FILES), broken=dice.random() < 0.3)
    if dice.random() < 0.5:
        world.sdd(f"run -- {TEST}")


@move(2)
def review(world, dice):
    stage, task = dice.choice(["spec", "quality", FINAL]), _some_task(world, dice)
    stage = FINAL if task == FINAL else stage
    if dice.random() < 0.2:
        world.review(stage, task, reviewer=IMPLEMENTER)
    else:
        passes = dice.random() < 0.5
        detours = 0 if passes else 1  # a rejection asks for no run, but the review after it does
        _try(world, dice, lambda: world.review(stage, task, passes=passes), detours)


@move(2)
def make_an_exception(world, dice):
    why, commit = world.unique("why"), _some_commit(world, dice) or "HEAD"
    match dice.choice(["scope", "no-tests", "excuse", "commit", "skip", "ruling"]):
        case "scope":
            world.sdd(f"scope add {OTHER} --reason {why}")
            world.edit(OTHER)
            world.commit("-m 'feat: more'")
        case "no-tests" | "excuse" as kind:
            world.edit(world.own_file, broken=True)
            if kind == "excuse":
                world.sdd(f"run -- {TEST}")
            world.sdd(f"run --{kind} {why}")
            world.commit("-m 'feat: red'")
        case "commit":
            world.sdd(f"resolve --commit {commit} --reason {why}")
        case "skip":
            world.sdd(f"skip task-2 --reason {why}")
        case "ruling":
            world.sdd(f"resolve --reason {why}")
    _try_to_approve(world, dice)


@move(1)
def widen_the_plan(world, dice):
    task = dice.choice([*OWN])
    line = f"- Modify: `{OWN[task]}`\n"
    world.repo.write({PLAN: project.PLAN_TEXT.replace(line, f"{line}- Modify: `{OTHER}`\n")})
    world.model.widened.add((task, OTHER))
    world.sh(f"git commit -qm 'docs: widen {task}' {PLAN}")
    world.sdd("plan reload" if world.task else f"start {task}")
    world.edit(OTHER)
    world.commit("-m 'feat: as planned'")
    _try_to_approve(world, dice)


@move(3)
def change_task(world, dice):
    line = dice.choice(["stop", "advance", "advance", "start 1", "start 2", "start final"])
    _try(world, dice, lambda: world.sdd(line))


@move(1)
def lose_the_ledger(world, dice):
    shutil.rmtree(world.repo.path / ".git/sdd-hooks", ignore_errors=True)


def _move_the_remote(world, path, at_end):
    """Land someone else's change of one line on the remote's trunk, and fetch it."""
    token = world.unique("token")
    world.model.upstream.add(token)
    text = project.with_token(world.repo.git("show", f"{TRUNK}:{path}"), token, at_end=at_end)
    stream = (
        f"commit refs/heads/main\ncommitter Up <up@example.com> {world.repo.env['GIT_AUTHOR_DATE']}"
        f"\ndata 8\nupstream\nfrom refs/heads/main^0\nM 644 inline {path}\ndata {len(text)}\n{text}"
    )
    world.note(f"# upstream {path}: {token} {at_end=}")
    world.must("git -C ../remote fast-import --quiet && git fetch -q", stdin=stream)


@move(5)
def catch_up(world, dice):
    _move_the_remote(world, dice.choice(FILES), at_end=dice.random() < 0.6)
    if dice.random() < 0.7:
        world.must(f"git branch -f main {TRUNK}")
    world.must("git reset -q --hard")
    match dice.choice(["rebase", "rebase", "merge", "merge", "hide", "hide", "not yet"]):
        case "rebase" | "merge" as operation:
            _settle(world, operation, world.sh(f"git {operation} {TRUNK}"))
        case "hide":
            if not (result := world.sh(f"git merge --no-ff --no-commit {TRUNK}")).code:
                world.model.from_merges.add(world.edit(dice.choice(FILES)))
                result = world.commit("--no-edit")
            _settle(world, "merge", result)


@move(2)
def autosquash(world, dice):
    if commit := _some_commit(world, dice, "--no-merges"):
        world.edit(world.own_file)
        world.commit(f"--fixup {commit}{dice.choice(['', ' --no-verify'])}")
        _try_to_approve(world, dice)
        world.must("git reset -q --hard")
        _settle(world, "rebase", world.sh(f"git rebase -i --autosquash {TRUNK}"))


@move(2)
def take_back(world, dice):
    if not (commit := _some_commit(world, dice, "--no-merges")):
        return
    match dice.choice(["revert", "drop", "hard", "squash"]):
        case "revert":
            _settle(world, "revert", world.sh(f"git reset -q --hard; git revert {commit}"))
        case "drop":
            line = f"git reset -q --hard; git rebase --onto {commit}^ {commit}"
            _settle(world, "rebase", world.sh(line))
        case "hard":
            world.must(f"git reset -q --hard {commit}^")
        case "squash":
            world.must(f"git reset -q --soft {commit}^")
            _try(world, dice, lambda: world.commit("-m 'feat: all in one'"))
    _try_to_approve(world, dice)


@move(1)
def publish(world, dice):
    _try(world, dice, lambda: world.sh("git push -qfu origin feature"), following.FROM_HISTORY)


@move(1)
def fold(world, dice):
    tree, passed = world.repo.git("rev-parse", "HEAD^{tree}"), not world.sdd("verify").code
    if not world.sdd("fold --force").code:
        assert world.repo.git("rev-parse", "HEAD^{tree}") == tree, "fold changed the content"
        assert not (passed and world.sdd("verify").code), "fold made `verify` refuse"
