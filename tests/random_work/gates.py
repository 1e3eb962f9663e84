"""How a sequence ends: the gates are held against the model and against each other.

`verify` and `status` are always asked, and then one of pre-push, `advance` and `finish`.
"""

import re

from random_work import following
from random_work.model import FINAL, FalsePassError
from random_work.world import TRUNK

# A gate that sees the ledger may know of a run that history does not show, or the reverse.
ABOUT_RUNS = {"tests-failed", "untested", "check-missing"}
ABOUT_REVIEWS = {"review-missing", "review-stale", "review-order", "unfixed"}


def ask(world, dice):
    verified = world.sdd("verify --json")
    assert verified.code in (0, 1), verified.text
    if not verified.code:
        world.tally["verify passed"] += 1
        require_vouched(world, "HEAD", "\n".join(verified.json["notices"]))
    _compare_hooks(world, verified)
    status = world.sdd("status --json").ok().json
    _compare_status(world, verified, status)
    is_ready = status["next"] == "sdd-hooks finish"
    if dice.random() < (0.4 if is_ready else 0.1):
        _land(world, dice, verified, is_ready)
    elif verified.code and dice.random() < 0.25:
        following.get_out(world, verified, lambda: world.sdd("verify"), following.FROM_HISTORY)
    elif dice.random() < 0.5:
        _compare_push(world, verified)
    else:
        _compare_advance(world, verified, status)


def require_vouched(world, tip, notices):
    """Fail if the commit holds a token that the model doubts, or one that stands rejected."""
    model, tested, tokens = world.model, world.tested(), world.tokens(tip)
    world.tally["passes with new work"] += bool(tokens - model.upstream)
    for token in sorted(tokens):
        doubt = model.doubt(token, tested, notices)
        if doubt and not _is_openly_exempt(world, tip, token, notices):
            how = f"in a merge, {doubt}" if token in model.from_merges else doubt
            raise FalsePassError(f"{token} got through {how}, with the notices: {notices!r}")
    for task, (finding, rejected) in model.rejections.items():
        if tokens == rejected and finding in world.repo.git("log", "--format=%B", tip):
            raise FalsePassError(f"{task} got through with its {finding} open")


def _is_openly_exempt(world, tip, token, notices):
    """Tell whether the commit that added the token needs no task, and the notices name it."""
    merges = "remerge" if token in world.model.from_merges else "off"
    search = ("log", "-1", f"--diff-merges={merges}", "-s", "--format=%H%n%B", f"-S{token}")
    found = world.repo.git(*search, tip)
    if re.search(r"(?m)^Sdd-Squash", found):  # it lists the notices of the commits that it replaces
        found = world.repo.git(*search, "feature")
    if not found or found[:7] not in notices:
        return False
    if reason := re.search(r"(?m)^Sdd-No-Task: (.*)", found):
        return reason[1] in notices
    if "This reverts commit" in found:
        return True
    is_allowed = "during-plan" in world.repo.sh("cat .sdd-hooks.toml").out
    return is_allowed and "Sdd-Task" not in world.repo.git("log", found[:40])


def _compare_hooks(world, verified):
    head = world.head
    for each in verified.json["refusals"] if head in world.accepted else ():
        is_about_it = each["commit"] == head and each["rule"] in ("no-task", "out-of-scope")
        assert not is_about_it, f"the hooks let in what `verify` refuses: {each}"


def _has_rejection(world):
    """Tell whether the ledger may know of a rejection that has outlived its record."""
    return any("--fail" in line for line in world.log)


def _compare_push(world, verified):
    world.tally["pushes compared"] += 1
    pushed = world.sh("git push -qf --dry-run origin HEAD:main")
    if verified.code:
        more = pushed.rules - verified.rules
        is_explained = more <= ABOUT_REVIEWS and _has_rejection(world)
        is_alike = verified.rules <= pushed.rules and (not more or is_explained)
        assert is_alike, f"pre-push and `verify` differ:\n{pushed.text}"
    else:
        known_here = ABOUT_RUNS | (ABOUT_REVIEWS if _has_rejection(world) else set())
        assert pushed.rules <= known_here, f"only pre-push refuses:\n{pushed.text}"
        assert bool(pushed.code) == bool(pushed.rules), pushed.text


def _compare_status(world, verified, status):
    """Require the same status of each task, unless `status` knows more than history shows."""
    here = {row["task_id"]: row["status"] for row in status["tasks"]}
    for row in verified.json["tasks"]:
        task, there = row["task_id"], row["status"]
        knows_more = _has_rejection(world) and here[task] != "complete"
        assert here[task] == there or knows_more, f"{task} is {here[task]}, but verifies as {there}"


def _compare_advance(world, verified, status):
    world.tally["advances compared"] += 1
    advanced = world.sdd("advance")
    if status["next"] == "sdd-hooks advance":
        assert not advanced.code, f"`status` suggests what is refused:\n{advanced.text}"
    complete = {row["task_id"] for row in status["tasks"] if row["status"] == "complete"}
    if advanced.code:
        is_done = status["current"] in complete and not verified.code
        is_explained = advanced.rules <= ABOUT_RUNS or _has_rejection(world)
        assert not is_done or is_explained, f"only `advance` refuses:\n{advanced.text}"
        return
    for each in verified.json["refusals"]:
        is_for_later = each["rule"] == "unreviewed-merge" or re.search(
            rf"the branch|{FINAL}", each["message"]
        )
        assert is_for_later or each["rule"] in ABOUT_RUNS, f"`advance` passed over {each}"


def _land(world, dice, verified, is_ready):
    """Finish and push. What reaches either trunk must be vouched for, and nothing may be lost."""
    line = "finish " + dice.choice(["--merge", "--merge --no-fold", "--squash", "--no-ff"])
    tips = [world.repo.git("rev-parse", name) for name in ("main", TRUNK, "HEAD")]
    finished = world.sdd(line)
    assert world.repo.git("branch", "--show-current"), "HEAD is stranded"
    if finished.code:
        assert world.repo.git("rev-parse", "main") == tips[0], "a refusal moved trunk"
        is_about_landing = finished.rules <= {"uncommitted", "merge-conflict", *ABOUT_RUNS}
        assert not is_ready or is_about_landing, f"`status` says ready:\n{finished.text}"
        return
    assert not verified.code, f"`finish` merged what `verify` refuses:\n{verified.text}"
    world.tally["landed"] += 1
    merged = world.repo.git("merge-tree", "--write-tree", *tips[1:])
    assert world.repo.git("rev-parse", "main^{tree}") == merged, "trunk is not the merged work"
    notices = world.sdd(f"verify {TRUNK}..main --json").ok().json["notices"]
    if "--squash" in line:
        notices.append(" ".join(world.repo.git("log", "--format=%B", f"{TRUNK}..main").split()))
    require_vouched(world, "main", "\n".join(notices))
    world.must("git push -q origin main")
    assert world.repo.git("-C", "../remote", "rev-parse", "main") == world.repo.git(
        "rev-parse", "@"
    )
