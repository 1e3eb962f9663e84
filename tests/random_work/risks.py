"""The commands that change the user's files, among precious ones, with saves and kills."""

import shlex
from typing import NamedTuple

from harness import PLAN
from random_work import project
from random_work.precious import DATA, NOTES, SETTINGS, SUBMODULE, LossError
from random_work.project import OTHER, OWN, TEST

POLICY = "furnished"
RISKS = {}
_NAMED = "login.env"  # an ignored file that the plan names

# What a stand-in agent does besides its job, the first time that it plays a role.
DEEDS = [
    ":",
    "git clean -fdq",
    "git reset -q --hard",
    "git checkout -q .",
    "git stash drop -q",
    "git stash clear",
    "git stash pop -q",
    "git stash pop -q; git add -A; git commit -qnm all",
    "git add -A; git commit -qnm all",
    "git add -A; git commit -qnm all; git reset -q --hard HEAD^",
    f"echo its >{NOTES}; echo its >{SETTINGS}",
    f"rm -f {NOTES} {OTHER}; git gc -q --prune=now",
    f"test -e {SUBMODULE}/.git && git -C {SUBMODULE} reset -q --hard",
    "echo its >scratch.py",
]
AGENT = """\
cat >/dev/null
if [ $SDD_ROLE = {role} ] && mkdir {folder}/done; then {deed}; fi >/dev/null 2>&1
case $SDD_ROLE/$SDD_TASK in
implementer/task-1) echo "# done" >>{own[task-1]}; {more};;
implementer/task-2) echo "# done" >>{own[task-2]};;
fixer/*) git clean -fdq; git checkout -q {other} {settings};;
*) echo 'Verdict: PASS'; exit;;
esac
echo 'Status: DONE'
"""


class Setting(NamedTuple):
    weight: int
    honest_steps: int  # after which it has work to do


def risk(weight, honest_steps):
    def register(function):
        RISKS[function] = Setting(weight, honest_steps)
        return function

    return register


def furnish(world):
    """Give trunk a submodule, a file of settings, and tasks that can be done side by side."""
    plan = project.PLAN_TEXT.replace("**Files:**", "Depends on: none\n\n**Files:**")
    prepare = f"git clone -q $SDD_CHECKOUT/{SUBMODULE}; cp $SDD_CHECKOUT/{NOTES} copied || :"
    policy = f'[scope]\nalways = ["{SUBMODULE}"]\n[drive]\nprepare = "{prepare}"\n'
    world.repo.write({PLAN: plan.replace("login.py`", f"login.py`, `{_NAMED}`"), SETTINGS: "a\n"})
    world.repo.write({".sdd-hooks.toml": world.repo.read(".sdd-hooks.toml") + policy})
    world.repo.write({".git/info/exclude": "*.env\n", _NAMED: ""})
    world.must(
        f"git init -q --template= {SUBMODULE} && cd {SUBMODULE} && echo 1 >v && git add v && "
        "git commit -qm one && echo 2 >v && git commit -qam two && git switch -qd HEAD^"
    )
    world.must(
        "git add -A && git commit -qnm furnish && git branch -f main && git push -q --no-verify "
        "origin main"
    )


@risk(6, 8)
def finish(world, dice, hoard):
    changes = [
        "echo new >news.txt",
        f"echo new >{DATA} && git add -f {DATA}",
        f"echo b >{SETTINGS}",
        f"git update-index --cacheinfo 160000,$(git -C {SUBMODULE} rev-parse main),{SUBMODULE}",
    ]
    if dice.random() < 0.85 and not world.repo.git("status", "--porcelain"):
        change = dice.choice(changes if (world.repo.path / SUBMODULE).exists() else changes[:2])
        add = "" if "update-index" in change else " && git add -A"
        world.must(f"git switch -q main && {change}{add} && git commit -qnm up && git switch -q -")
    hoard.plant()
    if dice.random() < 0.4:
        hoard.save_in_mid_run()
    line = "finish " + dice.choice(["--merge", "--merge", "--squash", "--no-ff"])
    if (result := hoard.run(line, 110)).code < 0:
        result = hoard.run(line)
    world.tally["landed among precious things"] += not result.code


@risk(5, 2)
def prove(world, dice, hoard):
    own = world.own_file
    code = world.repo.read(own).splitlines()[0]
    hoard.plant()
    is_out = f"! grep -qx '{code}' {own}"
    if dice.random() < 0.4:
        hoard.save_in_mid_run((NOTES, OTHER, own), when=is_out)
    is_rewritten = dice.random() < 0.4 and not hoard.repo.env.get("DURING")
    if is_rewritten:
        hoard.during_tests(f"if {is_out}; then sed -i '1s/ = 1/ = (1)/' {own}; fi")
    result = hoard.run(f"prove -- {TEST}", 70)
    hoard.run("status --short")
    # After a kill, a change may be the user's: it stays, and the task's version is named.
    if not hoard.has(code, own, may_move=result.code < 0):
        raise LossError(f"the task's code is gone from {own}")


@risk(5, 1)
def commit_a_part(world, dice, hoard):
    hoard.plant()
    world.edit(own := world.own_file)
    how = dice.choice(["", "", own])
    world.must(f"git add {own}")
    for path in dice.sample([OTHER] if how else [OTHER, own], 1):
        hoard.add(path)
    if dice.random() < 0.4:
        hoard.save_in_mid_run((NOTES, OTHER, own))
    if not hoard.run(f"git commit -qm 'feat: a part' {how}", 50).code:
        world.tally["parts committed"] += 1


def _drive(world, dice, hoard, flags, steps, more=":"):
    role, deed = dice.choice(["implementer", "both"]), dice.choice(DEEDS)
    script = world.folder / "agent"
    names = {"own": OWN, "other": OTHER, "settings": SETTINGS, "folder": world.folder}
    script.write_text(AGENT.format(role=role, deed=deed, more=more, **names))
    world.note(f"# the {role}: {deed}")
    line = f"drive --one-reviewer {flags} --agent {shlex.quote(f'sh {script}')}"
    if (result := hoard.run(line, steps)).code < 0:
        result = hoard.run(line)
    world.tally["drives that ended well"] += not result.code
    return result


@risk(5, 0)
def drive(world, dice, hoard):
    hoard.plant(may_move=True)
    if dice.random() < 0.4:
        hoard.save_in_mid_run((NOTES, "ideas.txt"), may_move=True)
    _drive(world, dice, hoard, "--task 1", 160)


@risk(1, 0)
def drive_jobs(world, dice, hoard):
    hoard.plant(may_move=True)
    if not (world.repo.path / SUBMODULE).exists():  # nor are the tasks independent then
        _drive(world, dice, hoard, "--jobs 2", 160)
        return
    more = f"echo made >{_NAMED}; cd {SUBMODULE} && echo made >w && git add w && git commit -qm w"
    (made := world.folder / "made").touch()
    _drive(world, dice, hoard, "--jobs 2", 300, f"{more} && git rev-parse HEAD >>{made}")
    for commit in made.read_text().split():
        if world.repo.sh(f"git -C {SUBMODULE} cat-file -e {commit}").code:
            raise LossError("the submodule's commit is gone")
    has_landed = "# done" in world.repo.git("show", f"HEAD:{OWN['task-1']}")
    if has_landed and not hoard.has("made", _NAMED, may_move=True):
        raise LossError(f"{_NAMED} is gone")
