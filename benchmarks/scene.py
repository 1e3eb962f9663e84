"""A task in progress, and the commands that are timed on it."""

import copy
import json
import shutil
from collections.abc import Callable
from pathlib import Path

import project
from measure import Job, Sample, call
from repositories import BUILT, PLAN_TASKS

# What `git commit -m` adds to the environment of its hooks.
UNDER_GIT_COMMIT = {
    "GIT_INDEX_FILE": ".git/index",
    "GIT_EDITOR": ":",
    "GIT_PREFIX": "",
    "GIT_AUTHOR_NAME": "Dev",
    "GIT_AUTHOR_EMAIL": project.AUTHOR,
}
IN_AN_EDITOR = UNDER_GIT_COMMIT | {"GIT_EDITOR": "vi"}  # else pre-commit leaves all to commit-msg
MESSAGE_FILE = ".git/COMMIT_EDITMSG"
STRAY = "src/stray.py"


def silent(sample: Sample) -> bool:
    return not (sample.out or sample.err)


def saying(words: str) -> Callable[[Sample], bool]:
    return lambda sample: words in sample.out + sample.err


class Scene:
    """Task 1 of a dozen is complete and task 2 is started, with real commands and native hooks."""

    def __init__(self, folder: Path, branch: str = "feature") -> None:
        self.folder, self.branch = folder, branch
        self._clear()
        self.call("sdd-hooks install --native")
        self.began = self.call("git rev-parse HEAD")
        self.call("sdd-hooks start task-1")
        self.write(project.task_files(1))
        self._test_and_commit(1)
        self.call("sdd-hooks review both --pass --as reviewer")
        shutil.copytree(self.ledger, self.reviewed_ledger)
        self.call("sdd-hooks advance")
        shutil.copytree(self.ledger, self.started_ledger)
        self.base = self.head = self.call("git rev-parse HEAD")

    @property
    def ledger(self) -> Path:
        return self.folder / ".git" / "sdd-hooks"

    @property
    def saved_ledger(self) -> Path:
        return self.folder / ".git" / "saved-ledger"

    @property
    def reviewed_ledger(self) -> Path:
        return self.folder / ".git" / "reviewed-ledger"

    @property
    def started_ledger(self) -> Path:
        return self.folder / ".git" / "started-ledger"

    def copied_to(self, folder: Path) -> "Scene":
        shutil.rmtree(folder, ignore_errors=True)
        other = copy.copy(self)
        other.folder = shutil.copytree(self.folder, folder)
        other.call("git update-index -q --refresh")
        return other

    def _clear(self) -> None:
        for line in (
            f"git checkout -qf -B main {BUILT}",
            "git clean -qfdx",
            "git update-ref -d refs/heads/feature",
            f"git checkout -q -B {self.branch}",
        ):
            self.call(line)
        for ledger in (self.ledger, self.saved_ledger, self.reviewed_ledger, self.started_ledger):
            shutil.rmtree(ledger, ignore_errors=True)

    def call(self, line: str) -> str:
        return call(self.folder, line)

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def _test_and_commit(self, task: int) -> None:
        self.call("sdd-hooks run")
        self.call("git add -A")
        self.call(f"git commit -qm '{project.message(task)}'")

    def commit_msg(self) -> Job:
        def stamped(_: Sample) -> bool:
            text = (self.folder / MESSAGE_FILE).read_text()
            return "\nSdd-Task: task-2\n" in text and "\nSdd-Test: pass passed=2 " in text

        line = f"sdd-hooks hook commit-msg {MESSAGE_FILE}"
        return Job(line, self.folder, stamped, self._write_message, UNDER_GIT_COMMIT)

    def _write_message(self) -> None:
        self.write({MESSAGE_FILE: project.message(2)})

    def jobs(self) -> dict[str, Job]:
        """Do task 2, test first. Each job then begins with that work staged or committed."""
        (source, code), (test, check) = project.task_files(2).items()
        self.write({test: check})
        self.call(f"sdd-hooks run --red -- {project.TEST}")
        self.write({source: code})
        self._test_and_commit(2)
        self.head = self._files = self.call("git rev-parse HEAD")
        shutil.copytree(self.ledger, self.saved_ledger)
        folder, staged, committed = self.folder, self.staged, self._committed
        jobs = {
            "hook commit-msg": self.commit_msg()._replace(prepare=staged),
            "hook pre-commit": Job(
                "sdd-hooks hook pre-commit", folder, silent, staged, IN_AN_EDITOR
            ),
            "hook claude-code": Job(
                "sdd-hooks hook claude-code", folder, silent, staged, stdin=self._edit_of(source)
            ),
            "hook pre-push": Job(
                "sdd-hooks hook pre-push", folder, silent, committed, stdin=self._push_to("feature")
            ),
            "status": Job("sdd-hooks status", folder, _lists_the_plan, committed),
            "review": Job(
                "sdd-hooks review spec --pass --as reviewer", folder, self._recorded, committed
            ),
            "brief": Job("sdd-hooks brief spec", folder, saying("def rule2_0"), committed),
            "dispatch": Job(
                "sdd-hooks hook claude-code",
                folder,
                saying("def rule2_0"),
                committed,
                stdin=self._event("Agent", {"prompt": "sdd-hooks: next"}),
            ),
            "advance": Job("sdd-hooks advance", folder, saying("Started task-2"), self._reviewed),
            "start": Job(
                "sdd-hooks start task-2", folder, saying("Started task-2"), self._reviewed
            ),
            "first start": Job(
                "sdd-hooks start task-1", folder, saying("Started"), self._plan_seen
            ),
            "cold start": Job("sdd-hooks start task-1", folder, saying("Started"), self._untouched),
            "run": Job("sdd-hooks run -- true", folder, self._ledger_changed, staged),
            "guard command": Job(
                "sdd-hooks hook claude-code",
                folder,
                silent,
                staged,
                stdin=self._event("Bash", {"command": "git diff --stat && pytest -q"}),
            ),
            "python": Job("python -c pass", folder, silent),  # of our own environment
            "git status": Job("git status", folder, lambda done: source in done.out, staged),
            "gitlint": Job(f"gitlint --msg-filename {MESSAGE_FILE}", folder, silent, staged),
        }
        self._check_that_they_can_refuse(jobs)
        return jobs

    def _check_that_they_can_refuse(self, jobs: dict[str, Job]) -> None:
        """These pass in silence, as they would if they did nothing."""

        def refusing(words: str, name: str) -> Job:
            return jobs[name]._replace(worked=saying(words))

        refusing("out-of-scope", "hook claude-code")._replace(stdin=self._edit_of(STRAY)).sample()
        refusing("review-missing", "hook pre-push")._replace(
            code=1, stdin=self._push_to("main")
        ).sample()
        self.write({STRAY: "x = 1\n"})
        self.call(f"git add {STRAY}")
        refusing("out-of-scope", "hook pre-commit")._replace(code=1).sample()
        self.call(f"git rm -qf {STRAY}")
        self.write({MESSAGE_FILE: "feat: no body\n"})
        refusing("B6", "gitlint")._replace(code=1, prepare=lambda: None).sample()

    def staged(self) -> None:
        self._rewind(self.base, self.head, self.saved_ledger)
        self._write_message()

    def untested(self) -> None:
        self._rewind(self.base, self.head, self.started_ledger)
        self._write_message()

    def _committed(self) -> None:
        self._rewind(self.head, self.head, self.saved_ledger)

    def _reviewed(self) -> None:
        self._rewind(self.base, self.base, self.reviewed_ledger)

    def _untouched(self) -> None:
        self._rewind(self.began, self.began, None)

    def _plan_seen(self) -> None:
        """Have the plan parsed, as its commit or any command does."""
        self._untouched()
        self.call("sdd-hooks plan check")

    def _rewind(self, commit: str, files: str, ledger: Path | None) -> None:
        if files != self._files:
            self.call(f"git read-tree --reset -u {files}")
            self._files = files
        self.call(f"git update-ref HEAD {commit}")
        shutil.rmtree(self.ledger, ignore_errors=True)
        if ledger:
            shutil.copytree(ledger, self.ledger)

    def _edit_of(self, path: str) -> str:
        edit = {"file_path": str(self.folder / path), "old_string": "+", "new_string": "-"}
        return self._event("Edit", edit)

    def _event(self, tool: str, given: dict[str, str]) -> str:
        event = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given}
        return json.dumps(event | {"session_id": "benchmark", "cwd": str(self.folder)})

    def _push_to(self, branch: str) -> str:
        return f"HEAD {self.head} refs/heads/{branch} {'0' * 40}\n"

    def _recorded(self, _: Sample) -> bool:
        record = self.call("git log -1 --format=%P%n%B")
        return record.startswith(self.head) and "\nSdd-Spec-Review: pass" in record

    def _ledger_changed(self, _: Sample) -> bool:
        now, before = (
            {file.read_bytes() for file in ledger.rglob("*") if file.is_file()}
            for ledger in (self.ledger, self.saved_ledger)
        )
        return now != before


def _lists_the_plan(sample: Sample) -> bool:
    counts = [sample.out.count(status) for status in ("complete", "spec_review", "pending")]
    return counts == [1, 1, PLAN_TASKS - 2]
