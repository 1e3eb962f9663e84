"""Sequences by seed. A seed gives the same sequence alone as it does in a long run."""

import os
import random
import shutil
from collections import Counter
from contextlib import contextmanager

from harness import BIN, isolated_environment
from random_work import gates, moves, precious, quick_hooks, risks
from random_work.model import FINAL
from random_work.project import POLICIES, TEST
from random_work.world import World

SHARING_AN_OPENING = 20  # seeds, which is what makes thousands of them affordable
OPENING_MOVES = (0, 1, 2, 3, 4, 5)
OWN_MOVES = (1, 1, 2)
ENDING_AT_THE_GATES = 13  # of those. The others end with a command that changes files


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
        if seed % SHARING_AN_OPENING >= ENDING_AT_THE_GATES:
            self.risk(seed)
            return
        dice = random.Random(seed)
        with self._copy(self._opened(seed // SHARING_AN_OPENING), "sequence") as world:
            for _ in range(dice.choice(OWN_MOVES)):
                moves.make_one(world, dice)
            world.note("# the gates")
            gates.ask(world, dice)

    def risk(self, seed, chosen=None):
        """Run a command that changes files among precious ones, mostly where it has work to do."""
        dice = random.Random(seed)
        (risk,) = dice.choices([*risks.RISKS], [each.weight for each in risks.RISKS.values()])
        is_anywhere = dice.random() < 0.25 and not chosen
        risk = chosen or risk
        if is_anywhere:
            start = self._opened(seed // SHARING_AN_OPENING)
        else:
            start = self._after(risks.POLICY, risks.RISKS[risk].honest_steps - 1)
        with self._copy(start, "sequence") as world:
            world.note(f"# {risk.__name__}")
            world.tally[risk.__name__] += 1
            risk(world, dice, hoard := precious.Hoard(world, dice))
            hoard.check()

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
            if done >= 0:
                world = self._after(policy, done - 1).copy_to(folder)
                HONEST_WORK[done](world)
            else:
                text = POLICIES.get(policy, POLICIES["checks"])
                world = World.create(folder, self._env, text, self._script)
                world.note(f"# policy: {policy}")
                if policy == risks.POLICY:
                    risks.furnish(world)
            self._prepared[policy, done] = world
        return self._prepared[policy, done]


@contextmanager
def sequences_in(folder):
    quick_hooks.warm_up()
    with precious.killable(), quick_hooks.served(folder / "server") as script:
        yield Sequences(folder, script)
