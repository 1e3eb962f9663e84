"""The three ways in which a command ends without doing its job."""

from collections.abc import Iterable

from sdd_hooks.model.quick_typing import TYPE_CHECKING, NamedTuple
from sdd_hooks.model.step import Step, unfilled

if TYPE_CHECKING:
    from sdd_hooks.model.policy import Policy


class Refusal(NamedTuple):
    rule: str
    message: str
    next: tuple[Step, ...]  # alternatives: the honest way on first, exceptions last
    commit: str | None = None

    def as_offered(self, policy: "Policy") -> "Refusal":
        """Return it with its exceptions last, and without those that the policy denies."""
        allowed = (step for step in dict.fromkeys(self.next) if policy.allows(step.exception))
        return self._replace(next=tuple(sorted(allowed, key=lambda step: bool(step.exception))))


class StopError(Exception):
    exit_code: int

    def __init__(self, refusals: Iterable[Refusal]) -> None:
        self.refusals = tuple(dict.fromkeys(refusals))
        super().__init__("\n".join(refusal.message for refusal in self.refusals))


class RefusedError(StopError):
    """A rule said no."""

    exit_code = 1


class UsageError(StopError):
    """The command line asks for something that makes no sense here."""

    exit_code = 2

    def __init__(self, message: str, *steps: Step) -> None:
        super().__init__([Refusal("usage", message, steps)])


class CannotRunError(StopError):
    """Nothing was judged: an input, a program or git itself failed."""

    exit_code = 3

    def __init__(self, message: str, *steps: Step) -> None:
        super().__init__([Refusal("could-not-run", message, steps)])


def require_filled_in(texts: Iterable[str]) -> None:
    if blank := next(filter(None, map(unfilled, texts)), ""):
        raise UsageError(f"{blank} is a placeholder: put the real thing in its place")


def refuse_if_any(refusals: Iterable[Refusal]) -> None:
    if found := list(refusals):
        raise RefusedError(found)


class Violation(NamedTuple):
    """What a rule objects to. With its ways out, it becomes a refusal."""

    rule: str
    message: str
    about: object = None  # the fact that breaks the rule
    commit: str | None = None

    def with_ways(self, *ways: Step | None, more: str = "") -> Refusal:
        return Refusal(self.rule, self.message + more, (*filter(None, ways),), self.commit)
