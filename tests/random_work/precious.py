"""Things that git could not give back, and the check that each is still there or was named.

Each holds a word that was never seen before, and is found by that word alone.
"""

import os
import re
import signal
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import harness
from random_work.project import OTHER

SETTINGS, SUBMODULE, NOTES, DATA = "settings.txt", "lib", "notes.txt", "data"
_STEPS = {"os.rename", "os.remove", "os.mkdir", "subprocess.Popen"}


class LossError(AssertionError):
    """Something of the user's is gone, or is where a push would send it."""


@contextmanager
def killable():
    """Have each forked command kill itself before the step that $KILL_AT numbers, if it is set."""
    main = harness.main

    def counting():
        left = [int(os.environ.pop("KILL_AT", 0))]

        def count(event, _):
            if event in _STEPS:
                left[0] -= 1
                if not left[0]:
                    os.kill(os.getpid(), signal.SIGKILL)

        if left[0]:
            sys.addaudithook(count)
        main()

    with patch.object(harness, "main", counting):
        yield


class Hoard:
    def __init__(self, world, dice):
        self.world, self.repo, self.dice = world, world.repo, dice
        self.in_place = {}  # each word, with the file that must have it
        self.or_named = {}  # and those that may be in a kept copy instead
        self.stash = self.note = None
        self.said = ""
        self._save = None
        self.repo.write({".git/info/exclude": f"/{DATA}\n*.env\n"})

    def add(self, path, *, may_move=False):
        word, file = self.world.unique("precious"), self.repo.path / path
        file.parent.mkdir(exist_ok=True)
        with file.open("a") as stream:
            print(f"# {word}", file=stream)
        self.world.note(f"# {path}: {word}")
        (self.or_named if may_move else self.in_place)[word] = path

    def plant(self, *, may_move=False):
        """Plant some of each kind. What git does not ignore `may_move` to a copy that is named."""
        world, chance = self.world, self.dice.random
        if chance() < 0.5:
            self.add("stashed.txt")
            self.in_place.popitem()
            world.must("git stash push -qu stashed.txt")
            self.stash = self.repo.git("rev-parse", "stash")
        if chance() < 0.3:
            self.note = world.unique("remark")
            world.must(f"git notes add -fm {self.note}")
        if chance() < 0.5:
            self.add(self.dice.choice([DATA, f"{DATA}/results"]))
        if chance() < 0.7:
            self.add(NOTES, may_move=may_move)
        if (self.repo.path / SETTINGS).exists():
            if chance() < 0.5:
                flag = self.dice.choice(["assume-unchanged", "skip-worktree"])
                world.must(f"git update-index --{flag} {SETTINGS}")
                self.add(SETTINGS, may_move=may_move)
            if chance() < 0.3:
                self.add(f"{SUBMODULE}/v", may_move=may_move)

    def save_in_mid_run(self, paths=(NOTES, OTHER), *, when=":", may_move=False):
        """Have one of the files saved during the first test run at which `when` holds."""
        word, path = self.world.unique("precious"), self.dice.choice(paths)
        self._save = word, path, may_move
        once = f"{when} && mkdir {self.world.folder}/saved 2>/dev/null"
        self.during_tests(f"if {once}; then echo '# {word}' >>{self.repo.path / path}; fi")

    def during_tests(self, line):
        with (file := self.world.folder / "during").open("a") as stream:
            print(line, file=stream)
        self.repo.env["DURING"] = str(file)
        self.world.note(f"# during the tests: {line}")

    def run(self, line, steps=0):
        """Run a command, and half the time kill it within so many steps."""
        moment = self.dice.randint(1, steps) if steps and self.dice.random() < 0.5 else 0
        self.world.note(f"KILL_AT={moment} {line}")
        if line.startswith("git "):
            result = self.repo.sh(line, KILL_AT=str(moment))
        else:
            result = self.repo.sdd(line, KILL_AT=str(moment))
        self.world.note("\n".join(f"#   {each}" for each in result.text.splitlines()[-8:]))
        self.world.tally["kills"] += result.code < 0 or "exit: Illegal number" in result.err
        self.said += result.text
        assert "Traceback" not in result.text, result.text
        return result

    def check(self):
        self.run("status --short")  # any command puts right what a kill has left
        if self._save and (self.world.folder / "saved").exists():
            word, path, may_move = self._save
            (self.or_named if may_move else self.in_place)[word] = path
        for word, path in (self.in_place | self.or_named).items():
            self.world.tally["precious things"] += 1
            if not self.has(word, path, may_move=word in self.or_named):
                raise LossError(f"{word} is gone from {path}")
        if self.stash and self.stash not in self.repo.git("stash", "list", "--format=%H"):
            way = re.search(f"git unpack-objects .*{self.stash}", self.said)
            if not way or self.repo.sh(way[0]).code:
                raise LossError("the stash is gone")
        public = self.repo.git("log", "-p", "--exclude=refs/stash", "--all")
        if leaked := re.search(r"precious_\d+", public):
            raise LossError(f"{leaked[0]} is under a ref")
        if self.note and self.note not in self.repo.git("log", "--format=%N"):
            raise LossError("the note is gone")
        if not self.repo.git("branch", "--show-current"):
            raise LossError("HEAD is on no branch")

    def has(self, text, path, *, may_move):
        """Tell whether the text is in the file or, if it may move, in a copy that was named."""
        folders = re.findall(r"cp -RPf (\S+)", self.said) if may_move else []
        files = (Path(folder, path) for folder in (self.repo.path, *folders))
        return any(file.is_file() and text in file.read_text() for file in files)
