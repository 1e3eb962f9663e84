"""A pull request as any forge tells of it, and which of its reviews stand."""

from collections.abc import Callable
from typing import Literal

from sdd_hooks.model.quick_typing import NamedTuple

State = Literal["approved", "changes-requested", "commented", "dismissed"]


class Person(NamedTuple):
    login: str
    name: str = ""
    emails: tuple[str, ...] = ()  # those that the forge shows, and its noreply forms
    is_bot: bool = False

    def is_named_by(self, name: str, email: str) -> bool:
        """Tell whether a commit's author may be this person. In doubt, it is."""
        known = {each.casefold() for each in (self.login, self.name, *self.emails) if each}
        return name.casefold() in known or email.casefold() in known


class Comment(NamedTuple):
    path: str
    line: int | None  # when it was made. None for a removed line or a whole file
    text: str


class Review(NamedTuple):
    id: int
    reviewer: Person
    state: State
    commit: str  # empty if the forge no longer knows
    body: str = ""
    comments: tuple[Comment, ...] = ()
    may_write: bool = False  # looked up only for those who approved or asked for changes
    predates_push: bool = False  # told only where a push can move `commit`
    predates_base: bool = False  # the base branch was changed afterwards


class Commit(NamedTuple):
    id: str
    author: str  # the login that the author's address belongs to, if any
    made_by_forge: Literal["", "suggestion", "merge", "edit"] = ""  # only if the forge signed it


class PullRequest(NamedTuple):
    author: str
    head: str
    base_branch: str
    base: str
    is_merged: bool
    reviews: tuple[Review, ...]  # submitted ones, each reviewer's oldest first
    commits: tuple[Commit, ...]


class Standing(NamedTuple):
    approvals: tuple[Review, ...]
    change_requests: tuple[Review, ...]
    discounted: tuple[str, ...]  # why each other verdict does not count


def standing(pull: PullRequest, has_present_diff: Callable[[str], bool]) -> Standing:
    """Sort the verdicts. `has_present_diff` tells whether a commit has the diff being judged."""
    verdicts = [review for review in pull.reviews if review.state != "commented"]
    latest = {review.reviewer.login: review for review in verdicts}
    faults = {review: _fault(review, latest[review.reviewer.login], pull) for review in verdicts}
    sound = [review for review in verdicts if not faults[review]]
    requests = tuple(review for review in sound if review.state == "changes-requested")
    approvals = [review for review in sound if review.state == "approved"]
    for review in approvals:
        faults[review] = _staleness(review, has_present_diff)
        if requests and not faults[review]:
            faults[review] = f"{requests[0].reviewer.login} has asked for changes"
    return Standing(
        tuple(review for review in approvals if not faults[review]),
        requests,
        tuple(
            f"{review.reviewer.login}'s review does not count: {fault}"
            for review, fault in faults.items()
            if fault
        ),
    )


def _fault(review: Review, latest: Review, pull: PullRequest) -> str:
    if review != latest:
        return "a later one of theirs replaces it"
    if review.state == "dismissed":
        return "it was dismissed"
    if review.reviewer.login == pull.author:
        return "they opened the pull request"
    if review.reviewer.is_bot:  # the repository's owners let it in, so it may object
        return "they are a bot" if review.state == "approved" else ""
    return "" if review.may_write else "they have no right to write to the repository"


def _staleness(review: Review, has_present_diff: Callable[[str], bool]) -> str:
    if review.predates_base:
        return "the base branch was changed after it"
    if review.predates_push:
        return "it is not later than the last push"
    if not review.commit:
        return "the forge does not say which commit it is about"
    if not has_present_diff(review.commit):
        return f"it is about {review.commit[:7]}, whose diff is not the present one"
    return ""
