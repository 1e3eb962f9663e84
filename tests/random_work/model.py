"""What was really tested, shown to which reviewer, or excused.

The model knows content by its tokens, and nothing of fingerprints or of the ledger. It errs towards
vouching, so a token that it doubts is certain to have been let through.
"""

from collections import defaultdict

from random_work.project import OTHER, SCOPES

FINAL = "final"


class FalsePassError(AssertionError):
    """A gate let through what the model doubts."""


class Model:
    def __init__(self):
        self.path_of = {}  # of each token
        self.upstream = {"token_0"}  # others' work, which is on trunk already
        self.from_merges = set()
        self.shown = defaultdict(set)  # to each task's reviewers
        self.last_shown = defaultdict(set)  # a merge may have overwritten some of it since
        self.passed = defaultdict(set)  # by task and stage
        self.rejected_for_quality = set()
        self.rejections = {}  # each task's last verdict, if it is one: its finding and its tokens
        self.widened = set()  # tasks, each with a path
        self.fixes_began = False  # by `start final`, or by a commit when no task is left
        self.excused = {}  # each reason, with the tokens that it lets off everything
        self.untested = {}  # and with those that it lets off the tests

    def note_verdict(self, task, stage, tokens, finding=None):
        """Take in a verdict on these tokens: a pass, unless it has a finding."""
        if finding:
            self.rejections[task] = finding, tokens
            if stage == "quality":
                self.rejected_for_quality.add(task)
            return
        self.rejections.pop(task, None)
        approved = self.last_shown[task] | (tokens & self.shown[task])
        self.passed[task, stage] |= approved
        if stage == "quality" and task in self.rejected_for_quality:  # spec carries over the fix
            self.passed[task, "spec"] |= approved

    def doubt(self, token, tested, notices):
        """Say what the token lacks, given the exceptions that `notices` shows. Nothing, if none."""
        if token in self.upstream or _is_shown(self.excused, token, notices):
            return ""
        if token not in tested and not _is_shown(self.untested, token, notices):
            return "untested"
        is_for_final = self.fixes_began or token in self.from_merges
        if is_for_final and token in self.passed[FINAL, FINAL]:
            return ""
        known = {task for task, _ in self.passed} - {FINAL}
        tasks = [t for t in known if token in self.passed[t, "spec"] & self.passed[t, "quality"]]
        if not tasks:
            return "unreviewed"
        path = self.path_of[token]
        for task in tasks:
            is_shown = f"{task}: scope widened to {path}" in notices
            if path == SCOPES.get(task, OTHER) or ((task, path) in self.widened and is_shown):
                return ""
        return "out of scope"


def _is_shown(exceptions, token, notices):
    return any(token in tokens and reason in notices for reason, tokens in exceptions.items())
