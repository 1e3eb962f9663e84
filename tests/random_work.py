"""A Hypothesis state machine that does random work with real git, and a model to judge it by.

Every edit writes a token that was never seen before, so content is known by its token. The model
knows nothing of trailers' values or fingerprints. It notes which tokens were tested, shown to
which reviewer, or excused, and demands that of every token that sdd-hooks vouches for.
"""

import itertools
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from harness import Repo

OWN = {"task-1": "src/login.py", "task-2": "src/logout.py", "task-3": "src/session.py"}
FILES = [*OWN.values(), "other.py"]
TOKEN = re.compile(r"token_\d+")
ADDED = re.compile(r"(?m)^\+.*?(token_\d+)")
MOST_STEPS_OUT = 5

rarely = st.sampled_from([False, False, False, True])
depths = st.integers(0, 3)


def prepare(repo):
    """Turn the seeded repository into the one that every sequence starts from."""
    repo.write(dict.fromkeys(FILES, "token_0 = 1\n"))
    repo.sh("git add -A && git commit -qnm files && git branch -f main").ok()
    return repo


class Model:
    def __init__(self):
        self.tested, self.excused = set(), {"token_0"}
        self.passed = {"spec": set(), "quality": set()}
        self.scope = {task: {path} for task, path in OWN.items()}
        self.rejected_for_quality = set()
        self.path_of = {}

    def approve(self, task, stage, shown):
        in_scope = {token for token in shown if self.path_of.get(token) in self.scope[task]}
        self.passed[stage] |= in_scope
        if stage == "quality" and task in self.rejected_for_quality:
            self.passed["spec"] |= in_scope  # a spec pass carries over the fix

    def vouches_for(self, token):
        reviewed = token in self.passed["spec"] and token in self.passed["quality"]
        return token in self.excused or (token in self.tested and reviewed)


class RandomWork(RuleBasedStateMachine):
    template = None  # set by the test: a repository from `prepare`
    tally = Counter()  # noqa: RUF012 - shared by all sequences, for the figures

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=self.template.path.parent))
        self.numbers = itertools.count(1)
        self.repo = self.copy_of(self.template)
        self.model = Model()
        self.task = None
        self.escaped = set()
        self.tally["sequences"] += 1

    def teardown(self):
        try:
            self.compare_with_a_clone()
        finally:
            shutil.rmtree(self.folder)

    def copy_of(self, repo):
        path = self.folder / str(next(self.numbers))
        shutil.copytree(repo.path, path, symlinks=True)
        return Repo(path, repo.env | {"GIT_EDITOR": "true"})

    # Doing things.

    def files(self):
        return {name: self.repo.read(name) for name in FILES}

    def sdd(self, line):
        """Any command of ours. It must leave the files and the index alone."""
        index = self.repo.path / ".git/index"
        before = self.files(), index.read_bytes()
        result = self.repo.sdd(line)
        assert (self.files(), index.read_bytes()) == before, f"{line} changed the user's work"
        assert result.code in (0, 1, 2), result.text
        if result.code == 1 and not line.startswith("run"):
            self.find_ways_out(result, lambda repo: repo.sdd(line))
        return result

    def commit(self, *flags):
        line = ["git", "commit", "-qa", *flags]
        before = self.files(), self.repo.git("ls-files", "-s")
        result = self.repo.sh(line)
        assert self.files() == before[0]
        assert "could-not-run" not in result.rules and "Traceback" not in result.err, result.text
        if result.rules:
            assert self.repo.git("ls-files", "-s") == before[1]
            self.find_ways_out(result, lambda repo: repo.sh(line))
        return result

    def write(self, path, broken=False):
        token = f"token_{next(self.numbers)}"
        self.model.path_of[token] = path
        self.repo.write({path: f"{token} = {'BROKEN' if broken else 1}\n"})
        return token

    def own_file(self):
        return OWN.get(self.task, FILES[0])

    def commit_at(self, depth, *limits):
        commits = self.repo.git("rev-list", "--first-parent", *limits, "main..").split()
        return commits[min(depth, len(commits) - 1)] if commits else None

    def added_by(self, commit):
        return set(ADDED.findall(self.repo.git("show", "--first-parent", "--format=", commit)))

    def settle(self, operation, result):
        """Resolve each conflict with content that nobody has tested or seen."""
        for _ in range(20):
            if not result.code:
                return
            conflicts = self.repo.git("diff", "--name-only", "--diff-filter=U").split()
            if not conflicts:
                break
            for path in conflicts:
                self.write(path)
            result = self.repo.sh(f"git add -A && git {operation} --continue")
        self.repo.sh(f"git {operation} --abort; git reset -q --hard")

    @initialize(head_start=st.integers(0, 3))
    def begin(self, head_start):
        """Most faults lie behind an approval, so most sequences begin near one."""
        self.start("task-1")
        if head_start:
            self.work()
        if head_start > 1:
            self.review("both", True, False)
        if head_start > 2:
            self.advance()

    @rule(task=st.sampled_from(sorted(OWN)))
    def start(self, task):
        if not self.sdd(f"start {task}").code:
            self.task = task

    @rule()
    def advance(self):
        if not (result := self.sdd("advance --json")).code:
            self.task = result.json["current"]

    @rule(how=st.sampled_from(["stop", "forget", "widen"]))
    def change_the_ledger(self, how):
        if how == "widen":
            if not self.sdd("scope add other.py --reason needed").code:
                self.model.scope[self.task].add("other.py")
            return
        self.task = None
        if how == "stop":
            self.sdd("stop")
        else:
            shutil.rmtree(self.repo.path / ".git/sdd-hooks", ignore_errors=True)

    @rule(path=st.sampled_from(FILES), broken=rarely)
    def edit(self, path, broken):
        self.write(path, broken)

    @rule()
    def run(self):
        if not self.repo.test().code:
            self.model.tested |= set(TOKEN.findall("".join(self.files().values())))

    @rule()
    def work(self):
        self.write(self.own_file())
        self.run()
        self.commit("-m", "feat: work")
        self.check()

    @rule(
        how=st.sampled_from(["plain", "wip", "amend", "amend -m", "no-task"]),
        hooks=st.booleans(),
        stray=rarely,
    )
    def edit_and_commit(self, how, hooks, stray):
        self.write("other.py" if stray else self.own_file())
        if how.startswith("amend") and not self.commit_at(0):
            how = "plain"
        flags = {
            "plain": ["-m", "quick"],
            "wip": ["-m", "half", "--trailer", "Sdd-Wip: later"],
            "amend": ["--amend", "--no-edit"],
            "amend -m": ["--amend", "-m", "again"],
            "no-task": ["-m", "hotfix", "--trailer", "Sdd-No-Task: urgent"],
        }[how]
        self.commit(*flags, *[] if hooks else ["--no-verify"])
        self.check()

    @rule(
        stage=st.sampled_from(["spec", "quality", "both"]),
        passed=st.booleans(),
        rerun=st.booleans(),
    )
    def review(self, stage, passed, rerun):
        if rerun:
            self.run()
        brief = self.repo.sdd("brief spec --json")
        verdict = "--pass" if passed or stage == "both" else "--fail --finding wrong"
        if (result := self.sdd(f"review {stage} {verdict} --as ana --json")).code:
            return
        for record in result.json["reviews"]:
            if record["verdict"] == "pass":
                shown = ADDED.findall(brief.ok().json["text"])
                self.model.approve(record["task_id"], record["stage"], shown)
            elif record["stage"] == "quality":
                self.model.rejected_for_quality.add(record["task_id"])
        self.check()

    @rule(depth=depths)
    def excuse(self, depth):
        if commit := self.commit_at(depth):
            if not self.sdd(f"resolve --commit {commit} --reason fine").code:
                self.model.excused |= self.added_by(commit)
            self.check()

    @rule(operation=st.sampled_from(["rebase", "merge"]), conflict=rarely, hidden=rarely)
    def catch_up(self, operation, conflict, hidden):
        self.repo.sh("git reset -q --hard && git checkout -q main").ok()
        path = self.own_file() if conflict else "upstream.py"
        self.model.excused.add(self.write(path))
        self.repo.sh("git add -A && git commit -qnm upstream && git checkout -q feature").ok()
        if (
            operation == "merge"
            and hidden
            and not self.repo.sh("git merge --no-ff --no-commit main").code
        ):
            self.write("other.py")
            self.commit("-m", "merge")
        elif (self.repo.path / ".git/MERGE_HEAD").exists():
            self.settle("merge", self.repo.sh("false"))
        else:
            self.settle(operation, self.repo.sh(f"git {operation} main"))
        self.check()

    @rule(depth=depths, squash_first=st.booleans())
    def autosquash(self, depth, squash_first):
        if commit := self.commit_at(depth, "--no-merges"):
            self.write(self.own_file())
            self.commit("--fixup", commit, *[] if self.task else ["--no-verify"])
            if not squash_first:
                self.review("both", True, True)
            self.repo.git("reset", "-q", "--hard")
            self.settle("rebase", self.repo.sh("git rebase -i --autosquash main"))
            self.check()

    @rule(depth=depths)
    def revert(self, depth):
        if commit := self.commit_at(depth, "--no-merges"):
            self.repo.git("reset", "-q", "--hard")
            self.settle("revert", self.repo.sh(f"git revert --no-edit {commit}"))
            self.check()

    @rule(depth=depths, mode=st.sampled_from(["--soft", "--hard"]))
    def reset(self, depth, mode):
        if commit := self.commit_at(depth):
            self.repo.git("reset", "-q", mode, f"{commit}^")
            self.check()

    @precondition(lambda self: self.task is None)
    @rule()
    def move_to_a_clone(self):
        self.leave_for(self.compare_with_a_clone())

    def leave_for(self, clone):
        self.repo = clone
        self.repo.sh("git branch -q main origin/main && git remote remove origin").ok()
        self.repo.sdd("install --native").ok()

    # The four properties.

    def check(self):
        """No task is complete, and `verify` never passes, with content that the model doubts."""
        self.tally["checks"] += 1
        result = self.sdd("verify --json")
        complete = {row["task_id"] for row in result.json["tasks"] if row["status"] == "complete"}
        self.tally["verify passed with a complete task"] += bool(complete and not result.code)
        if result.code and not complete:
            return
        layout = "--format=%x00%(trailers:key=Sdd-Task,key=Sdd-No-Task)"
        commits = self.repo.git("log", "-p", "--no-merges", layout, "main..").split("\0")
        for token in TOKEN.findall(self.repo.git("grep", "-h", "token_", "HEAD", "--", *FILES)):
            origin = next((each for each in commits if token in ADDED.findall(each)), "")
            if origin.startswith("Sdd-No-Task"):
                continue  # openly excused, in the commit itself
            claimed = any(origin.startswith(f"Sdd-Task: {task}\n") for task in complete)
            if claimed or not result.code:
                assert self.model.vouches_for(token), f"{token} got through\n{result.out}"

    def compare_with_a_clone(self):
        clone = self.repo.clone(self.folder / str(next(self.numbers)), "--template=")
        here, there = self.repo.tasks(), clone.tasks()
        ledger = self.repo.path / ".git/sdd-hooks/ledger.toml"
        remembers = ledger.exists() and "fingerprint" in ledger.read_text()
        for task, row in there.items():
            if row["status"] == "pending":  # a start is no committed fact
                assert here[task]["head_sha"] is None
            elif remembers:  # nor is a rejection whose record was dropped
                assert here[task]["head_sha"] == row["head_sha"]
                assert here[task]["status"] != "complete" or row["status"] == "complete"
            else:
                assert here[task] == row
        clone.env["GIT_EDITOR"] = "true"
        return clone

    def find_ways_out(self, result, again):
        """Some `next:` line of each refusal makes it go away. It is tried on a copy."""
        for refusal in refusals_in(result):
            kind = re.sub(r"[0-9a-f]{7,}|\d", "", refusal)
            if kind not in self.escaped:
                self.escaped.add(kind)
                self.tally["refusals followed"] += 1
                assert self.way_out(self.repo, refusal, again, MOST_STEPS_OUT), refusal

    def way_out(self, repo, refusal, again, depth):
        """A copy of the repository in which the refusal is gone, or None."""
        for step in re.findall(r"(?m)^  next: (.*)", refusal):
            trial = self.copy_of(repo)
            if not (trial := self.get_through(trial, step, depth)):
                continue
            if step.startswith("git commit"):  # it took the place of the refused command
                return trial
            probe = self.copy_of(trial)
            if refusal not in refusals_in(again(probe)):
                return trial
        return None

    def get_through(self, repo, step, depth):
        """Run a step, first following the refusals that it meets itself."""
        line = step.replace("<task>", self.task or "task-3").replace("<glob>", "src")

        def attempt(where):
            for part in line.split(" && "):
                if part.startswith("sdd-hooks "):
                    result = where.sdd(where.filled(part).removeprefix("sdd-hooks "))
                else:
                    result = where.follow(part)
                if result.code:
                    break
            return result

        for _ in range(depth):
            result = attempt(repo)
            if not result.code:
                return repo
            if not (met := refusals_in(result)):
                return None
            if "run" in line.split()[:2] and result.rules == {"tests-failed"}:
                return None  # only the user can mend the code
            if not (repo := self.way_out(repo, met[0], attempt, depth - 1)):
                return None
        return None


def refusals_in(result):
    return [each.strip() for each in re.findall(r"(?m)^error\[.*\n(?:  .*\n)*", result.err)]
