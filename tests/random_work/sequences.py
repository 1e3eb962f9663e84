"""Sequences by seed. A seed gives the same sequence alone as it does in a long run."""

import os
import random
import shutil
from collections import Counter
from contextlib import contextmanager

from harness import BIN, isolated_environment
from random_work import gates, moves, quick_hooks
from random_work.model import FINAL
from random_work.project import POLICIES, TEST
from random_work.world import World

SHARING_AN_OPENING = 20  # seeds, which is what makes thousands of them affordable
OPENING_MOVES = (0, 1, 2, 3, 4, 5)
OWN_MOVES = (1, 1, 2)


def _start(world):
    world.sdd("start task-1").ok()


def _commit(world):
    world.edit(world.own_file)
    world.sdd(f"run -- {TEST}").ok()
    world.commit("-m 'feat: work'").ok()


def _approve(world):
    world.review("both", world.task).ok()


def _advance(world):
    world.sdd("advance").ok()


def _approve_branch(world):
    world.review(FINAL, FINAL).ok()


# An opening sets out from after any of these.
HONEST_WORK = [_start, _commit, _approve, _advance, _commit, _approve, _advance, _approve_branch]
_HOW_OFTEN = [1, 1, 3, 1, 1, 3, 1, 4]


class Sequences:
    def __init__(self, folder, script):
        self.tally = Counter()
        self._folder, self._script = folder, script
        self._env = isolated_environment(folder / "home") | {"GIT_EDITOR": "true"}
        # A sequence starts git hundreds of times, and each searches the PATH and loads a locale.
        folders = [os.path.dirname(shutil.which("git")), str(BIN), os.defpath]
        self._env |= {"PATH": os.pathsep.join(folders), "LC_ALL": "C"}
        self._prepared = {}
        self._opening = None, None

    def play(self, seed):
        """Run one sequence. An error that it raises has all that was typed as a note."""
        dice = random.Random(seed)
        with self._copy(self._opened(seed // SHARING_AN_OPENING), "sequence") as world:
            for _ in range(dice.choice(OWN_MOVES)):
                moves.make_one(world, dice)
            world.note("# the gates")
            gates.ask(world, dice)

    @contextmanager
    def _copy(self, original, name):
        shutil.rmtree(self._folder / name, ignore_errors=True)
        world = original.copy_to(self._folder / name)
        try:
            yield world
        except Exception as error:
            error.add_note("\n".join(world.log))
            raise
        finally:
            self.tally += world.tally

    def _opened(self, number):
        """Return the world after this opening. It is played once, even if it fails."""
        if self._opening[0] != number:
            try:
                self._opening = number, self._open(random.Random(f"opening {number}"))
            except AssertionError as error:
                self._opening = number, error
        if isinstance(self._opening[1], AssertionError):
            raise self._opening[1]
        return self._opening[1]

    def _open(self, dice):
        (done,) = dice.choices(range(len(HONEST_WORK)), _HOW_OFTEN)
        with self._copy(self._after(dice.choice([*POLICIES]), done), "opening") as world:
            for _ in range(dice.choice(OPENING_MOVES)):
                moves.make_one(world, dice)
                if dice.random() < 0.5:
                    moves.carry_on(world, dice)
        return world

    def _after(self, policy, done):
        if (policy, done) not in self._prepared:
            folder = self._folder / f"{policy}-{done}"
            if done:
                world = self._after(policy, done - 1).copy_to(folder)
            else:
                world = World.create(folder, self._env, POLICIES[policy], self._script)
                world.note(f"# policy: {policy}")
            HONEST_WORK[done](world)
            self._prepared[policy, done] = world
        return self._prepared[policy, done]


@contextmanager
def sequences_in(folder):
    quick_hooks.warm_up()
    with quick_hooks.served(folder / "server") as script:
        yield Sequences(folder, script)
