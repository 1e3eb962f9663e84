"""What a run of verdicts amounts to. The diff is NOW; before, it was FIRST and then EARLIER."""

import made_facts as a
from made_facts import EARLIER, FILE, GRAVE, NOW, PASSED, passes, progress, rejects, table
from sdd_hooks.model.diff import Change, Diff, Edit, Stretch
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.ledger import Rejection
from sdd_hooks.model.review import Finding, Question, Verdict
from sdd_hooks.model.scope import Addition
from sdd_hooks.model.task import Subject
from sdd_hooks.rules.progress import may_wait
from sdd_hooks.rules.reviews import Reviews, same_person

FIRST = "v1:first"
RULING = a.record(rulings=("it does not stand",))
WIDER = (Addition("src/other.py", "the fix needs it"),)
BOTH = (passes("spec"), passes("quality"))
QUALITY_REJECTED = (passes("spec", FIRST), rejects("quality", FIRST))
DICTATED = Finding("important", "plan-mandated: MD5 is weak", FILE, 3)
DISPUTE = (
    "A reviewer objects to what the plan dictates. What is to be done? "
    "important: src/login.py:3: plan-mandated: MD5 is weak"
)


def saying(record, **fields):
    return record._replace(stamp=record.stamp._replace(**fields))


def wider(record):
    return saying(record, additions=WIDER)


def witnessed(stage):
    return a.record(verdicts=(Verdict(stage, True, "ana", is_witnessed=True),))


@table(
    "records, due",
    ("no verdict", [], "spec"),
    ("spec has passed", [passes("spec")], "quality"),
    ("both have passed", BOTH, None),
    ("both in one record", [a.record(verdicts=sum((r.stamp.verdicts for r in BOTH), ()))], None),
    ("an edit lapses both", [passes("spec", EARLIER), passes("quality", EARLIER)], "spec"),
    ("an edit that is undone lapses nothing", [*BOTH, rejects("spec", EARLIER)], None),
    ("a rejection takes back spec's pass", [*BOTH, rejects("spec")], "spec"),
    ("a rejection takes back quality's pass", [*BOTH, rejects("quality")], "quality"),
    ("a pass out of order is none", [passes("quality"), passes("spec")], "quality"),
    ("a damaged record decides nothing", [saying(passes("spec"), damage=("cut",))], "spec"),
    ("the final review is no task's", [passes("final")], "spec"),
    ("a rejected diff cannot pass", [rejects("spec"), passes("spec")], "spec"),
    ("its fix can", [rejects("spec", EARLIER), passes("spec")], "quality"),
    ("so can the diff, after a ruling", [rejects("spec"), RULING, passes("spec")], "quality"),
    ("a ruling approves nothing", [rejects("spec"), RULING], "spec"),
    ("nor does it revive a pass", [passes("spec"), rejects("spec"), RULING], "spec"),
    ("nor one that was void", [rejects("spec"), passes("spec"), RULING], "spec"),
    ("nor does it lapse one", [*BOTH, RULING], None),
)
def test_which_stage_is_due(records, due):
    assert progress(*records).due == due


@table(
    "records, due",
    ("over the fix that quality asked for", [], "quality"),
    ("over several rounds", [rejects("quality", EARLIER)], "quality"),
    ("until quality passes the fix", [passes("quality")], None),
    ("not over an edit after that", [passes("quality", EARLIER)], "spec"),
    ("a spec rejection of the fix cancels it", [rejects("spec")], "spec"),
    ("a spec rejection cancels it for later fixes too", [rejects("spec", EARLIER)], "spec"),
    ("no ruling brings it back", [rejects("spec", EARLIER), RULING], "spec"),
    (
        "a new spec pass does not bring it back",
        [rejects("spec", "v1:second"), passes("spec", EARLIER)],
        "spec",
    ),
    ("not over a fix that widens the scope", [a.record(additions=WIDER)], "spec"),
    ("so quality cannot pass such a fix", [wider(passes("quality"))], "spec"),
    ("again, once spec has seen the wider scope", [wider(passes("spec", EARLIER))], "quality"),
    ("quality's having seen it is not enough", [wider(rejects("quality", EARLIER))], "spec"),
)
def test_a_spec_pass_carries_over(records, due):
    assert progress(*QUALITY_REJECTED, *records).due == due


@table(
    "records, is_carried",
    ("after a quality rejection", QUALITY_REJECTED, True),
    ("and after quality has passed the fix", [*QUALITY_REJECTED, passes("quality")], True),
    ("in a scope that was wide from the start", list(map(wider, QUALITY_REJECTED)), True),
    ("spec has seen the fix", [*QUALITY_REJECTED, passes("spec")], False),
    ("an edit that quality did not ask for", [passes("spec", EARLIER)], False),
    ("two spec passes", [passes("spec", FIRST), passes("spec", EARLIER)], False),
    ("back at a diff that spec rejected", [rejects("spec"), *QUALITY_REJECTED], False),
    ("no pass to carry", [rejects("quality", EARLIER)], False),
)
def test_whether_spec_holds_without_having_seen_the_diff(records, is_carried):
    assert progress(*records).carried_over is is_carried


def test_the_pass_that_is_carried_is_the_latest():
    reviews = progress(*QUALITY_REJECTED, passes("spec", EARLIER, by="bo"))
    assert reviews.approval("spec") == Verdict("spec", True, "bo")


@table(
    "records, open_stages, needs_fix",
    ("no verdict", [], [], False),
    ("a pass that has lapsed", [passes("spec", EARLIER)], [], False),
    ("a rejection of this diff", [rejects("spec")], ["spec"], True),
    ("a fix that waits for its review", [rejects("spec", EARLIER)], ["spec"], False),
    ("a fix that has passed", [rejects("spec", EARLIER), passes("spec")], [], False),
    ("quality's rejection", [passes("spec"), rejects("quality")], ["quality"], True),
    ("both stages reject", [rejects("spec"), rejects("quality")], ["spec", "quality"], True),
    ("a rejected edit that is undone", [*BOTH, rejects("quality", EARLIER)], [], False),
    ("the implementer may reject", [rejects("spec", by="dev")], ["spec"], True),
    ("the final review's is no task's", [rejects("final")], [], False),
)
def test_open_rejections(records, open_stages, needs_fix):
    reviews = progress(*records)
    assert [each.stage for each in reviews.rejections] == open_stages
    assert reviews.needs_fix is needs_fix


@table(
    "records, capped, cycles",
    ("one short of the cap", [rejects("spec")], None, (1, 0)),
    ("at the cap", [rejects("spec", EARLIER), rejects("spec")], "spec", (2, 0)),
    ("quality's cap", [*QUALITY_REJECTED, rejects("quality")], "quality", (0, 2)),
    ("stages count apart", [*QUALITY_REJECTED, rejects("spec")], None, (1, 1)),
    (
        "a pass does not start the count again",
        [rejects("spec", FIRST), passes("spec", EARLIER), rejects("spec")],
        "spec",
        (2, 0),
    ),
    ("a ruling does", [rejects("spec", FIRST), RULING, rejects("spec")], None, (2, 0)),
    ("the cap holds again after it", [RULING, *[rejects("spec")] * 2], "spec", (2, 0)),
    ("folded rounds show, and cap nothing", [saying(passes("spec"), cycles=(3, 4))], None, (3, 4)),
)
def test_a_cap_of_two(records, capped, cycles):
    reviews = progress(*records, max_review_cycles=2)
    assert reviews.capped == capped
    assert reviews.blocked_by == (capped and "review-cap")
    assert (reviews.cycles["spec"], reviews.cycles["quality"]) == cycles


@table(
    "records, settings, void",
    ("a sound pass", [passes("spec")], {}, {}),
    ("the implementer's", [passes("spec", by="dev")], {}, {"spec": "self-review"}),
    ("where that is allowed", [passes("spec", by="dev")], {"allow_self_review": True}, {}),
    ("a sound one after it", [passes("spec", by="dev"), passes("spec")], {}, {}),
    ("a rejection after it", [passes("spec", by="dev"), rejects("spec", by="dev")], {}, {}),
    ("one of another diff", [passes("spec", EARLIER, by="dev")], {}, {}),
    ("out of order", [passes("quality")], {}, {"quality": "review-order"}),
    ("two faults: the first", [passes("quality", by="dev")], {}, {"quality": "review-order"}),
    ("of a rejected diff", [rejects("spec"), passes("spec")], {}, {"spec": "unfixed"}),
    (
        "past the cap",
        [rejects("spec", EARLIER), passes("spec")],
        {"max_review_cycles": 1},
        {"spec": "review-cap"},
    ),
    ("declared, under deny", [passes("spec")], {"deny": ("declared",)}, {"spec": "denied"}),
    ("witnessed, under deny", [witnessed("spec")], {"deny": ("declared",)}, {}),
)
def test_why_a_pass_is_void(records, settings, void):
    found = progress(*records, **settings).void
    assert {stage: why.rule for stage, why in found.items()} == void


@table(
    "records, passed, ids",
    ("a pass after spec's", [passes("spec")], True, []),
    ("a pass after one that is carried over", QUALITY_REJECTED, True, []),
    ("but not to a wider scope", [*QUALITY_REJECTED, wider(a.record())], True, ["review-order"]),
    ("a rejection before any spec review", [], False, ["review-order"]),
    ("a rejection by who has rejected it for spec", [rejects("spec")], False, []),
    ("a pass by them", [rejects("spec")], True, ["review-order"]),
    ("a rejection by someone else", [rejects("spec", by="bo")], False, ["review-order"]),
    ("a rejection of the fix", [rejects("spec", EARLIER)], False, ["review-order"]),
    ("a second rejection of one diff", [passes("spec"), rejects("quality")], False, []),
    ("a pass of that diff", [passes("spec"), rejects("quality")], True, ["unfixed"]),
)
def test_what_stands_against_a_quality_verdict(records, passed, ids):
    found = progress(*records).objections(Verdict("quality", passed, "ana"))
    assert [each.rule for each in found] == ids


def on_the_forge(passed, fingerprint=NOW):
    verdict = Verdict("spec", passed, "bo", is_witnessed=True, is_from_forge=True)
    return a.record(fingerprint, verdicts=(verdict,))


APPROVAL, CHANGE_REQUEST = on_the_forge(True), on_the_forge(False)


@table(
    "records, due, needs_fix",
    ("an approval is a pass", [APPROVAL], "quality", False),
    ("a change request is a rejection", [passes("spec"), CHANGE_REQUEST], "spec", True),
    ("no other pass lifts it", [CHANGE_REQUEST, passes("spec")], "spec", True),
    ("an approval there takes it back", [CHANGE_REQUEST, APPROVAL], "quality", False),
    ("for good", [CHANGE_REQUEST, APPROVAL, passes("spec"), passes("quality")], None, False),
    ("a ruling lifts it", [CHANGE_REQUEST, RULING], "spec", False),
    ("so does a fix", [on_the_forge(False, EARLIER), passes("spec")], "quality", False),
    ("no pass carries over to its diff", [CHANGE_REQUEST, *QUALITY_REJECTED], "spec", True),
    ("an approval lifts no other rejection", [rejects("spec"), APPROVAL], "spec", True),
)
def test_a_review_on_the_forge(records, due, needs_fix):
    reviews = progress(*records)
    assert (reviews.due, reviews.needs_fix) == (due, needs_fix)


def test_a_change_request_is_a_round_but_leads_to_no_cap():
    reviews = progress(CHANGE_REQUEST, max_review_cycles=1)
    assert (reviews.cycles["spec"], reviews.capped) == (1, None)


def test_a_change_request_that_was_taken_back_is_not_held_against_the_diff():
    assert not progress(CHANGE_REQUEST, APPROVAL).has_rejected("spec")


def test_a_declared_rejection_counts_where_a_declared_pass_does_not():
    assert progress(deny=("declared",)).objections(Verdict("spec", False, "ana")) == []


@table(
    "one, other, is_same",
    ("case", "Ana", "ANA", True),
    ("white space", " ana  lee", "ana lee ", True),
    ("a space that parts words", "ana lee", "analee", False),
    ("a name with its address", "Ana Lee <Ana@example.com>", "ana@example.com", True),
    ("two names for one address", "Ana <ana@example.com>", "A. Lee <ana@example.com>", True),
    ("one name at two addresses", "Ana <ana@example.com>", "Ana <lee@example.com>", False),
    ("brackets with no address", "Ana <bot>", "Bo <bot>", False),
    ("two people", "ana", "bo", False),
)
def test_who_is_the_same_person(one, other, is_same):
    assert same_person(one, other) is is_same


@table(
    "reviews, is_own",
    ("a task's only implementer", progress(), True),
    ("one of a task's two", a.reviews(a.task(implementers=("bo", "dev"))), True),
    ("someone else's task", a.reviews(a.task(implementers=("bo",))), False),
    ("a branch's only implementer", a.final(implementers=("dev", "Dev")), True),
    ("one of a branch's two", a.final(implementers=("bo", "dev")), False),
    ("a branch with no implementer", a.final(implementers=()), False),
)
def test_whose_own_work_it_is(reviews, is_own):
    assert reviews.is_own_work("dev") is is_own


def lost(stage="spec", fingerprint=NOW, uid="task-1 key", **fields):
    return Rejection(uid, stage, fingerprint, "bo", ("important: wrong",))._replace(**fields)


def elsewhere(stage="spec", fingerprint=NOW):
    return lost(stage, fingerprint, uid="ad-hoc key")


def remembering(rejections, *records, **fields):
    return Reviews(Subject.of(a.task(*records, **fields)), a.policy(), rejections)


@table(
    "rejections, records, due, count",
    ("its record was reset away", [lost()], BOTH, "spec", 1),
    ("quality's was", [lost("quality")], BOTH, "quality", 1),
    ("it was about an earlier diff", [lost("spec", EARLIER)], BOTH, None, 1),
    ("it is on record too", [lost()], [rejects("spec")], "spec", 1),
    ("one of two is on record", [lost(), lost()], [rejects("spec")], "spec", 2),
    (
        "two records have one each",
        [lost("spec", FIRST), lost("spec", EARLIER)],
        [rejects("spec", FIRST), rejects("spec", EARLIER), *BOTH],
        None,
        2,
    ),
    ("another stage's is on record", [lost("quality")], [rejects("spec")], "spec", 2),
    ("it is on record, and overruled", [lost()], [rejects("spec"), RULING, *BOTH], None, 1),
    ("it cancels a carried-over pass", [lost("spec", EARLIER)], QUALITY_REJECTED, "spec", 2),
    ("the same diff under another task", [elsewhere()], BOTH, "spec", 1),
    ("quality's, under another task", [elsewhere("quality")], BOTH, "quality", 1),
    ("known from the ledger and from history", [elsewhere(), elsewhere()], [], "spec", 1),
    ("both stages of another task", [elsewhere(), elsewhere("quality")], [], "spec", 2),
    ("a ruling here lifts another task's", [elsewhere()], [RULING, *BOTH], None, 1),
    ("another task's other diff", [elsewhere("spec", EARLIER)], BOTH, None, 0),
    ("the final review of the same diff", [elsewhere("final")], BOTH, None, 0),
)
def test_a_remembered_rejection_holds_and_counts_once(rejections, records, due, count):
    reviews = remembering(rejections, *records)
    assert (reviews.due, reviews.cycles.total()) == (due, count)


def test_a_remembered_rejection_counts_towards_the_cap():
    assert remembering([lost("spec", f"v1:{n}") for n in range(5)]).capped == "spec"


def test_two_tasks_that_change_nothing_share_no_rejection():
    assert remembering([elsewhere()], *BOTH, paths=()).due is None


@table(
    "rejection, found",
    ("the task's own", lost(), [Verdict("spec", False, "bo", (GRAVE,))]),
    ("another task's", elsewhere(), [Verdict("spec", False, "bo", (GRAVE,))]),
    ("one that a later verdict has answered", lost(findings=()), []),
)
def test_a_remembered_rejection_brings_its_findings(rejection, found):
    reviews = remembering([rejection])
    assert reviews.needs_fix
    assert reviews.rejections == found
    assert all(each == (found[0], NOW) for each in reviews.latest.values())


MODIFIED = Diff((Edit(FILE, Change("100644 aaaa", "100644 bbbb"), Stretch("", "", "")),), NOW)


@table(
    "blobs, holds",
    ("the same file before and after", "aaaa..bbbb", True),
    ("rebased onto another base", "cccc..dddd", True),
    ("the same lines at another place in the file", "aaaa..cccc", False),
)
def test_a_remembered_rejection_is_bound_to_its_place(blobs, holds):
    assert remembering([lost(blobs=blobs)], diff=MODIFIED).needs_fix is holds


def test_a_rejection_of_the_lines_at_another_place_counts_once():
    record = rejects("spec", f"{NOW} with aaaa..cccc dddd..eeee")
    reviews = remembering([lost(blobs="aaaa..cccc dddd..eeee")], record, diff=MODIFIED)
    assert (reviews.needs_fix, reviews.cycles["spec"]) == (False, 1)


def test_a_final_verdict_is_bound_to_the_branch_and_not_to_its_fixes():
    assert a.final(saying(passes("final"), fingerprint=EARLIER)).due is None
    assert a.final(saying(passes("final"), branch_fingerprint=EARLIER)).due == "final"


def objecting(*findings, fingerprint=NOW):
    return a.record(fingerprint, verdicts=(Verdict("spec", False, "ana", findings),))


def answered(text, *records):
    return a.reviews(a.asking(Question(text, "Use SHA-256."), *records))


@table(
    "reviews, blocked_by",
    ("no question", progress(), None),
    ("an implementer's question", a.reviews(a.asking(Question("How?"))), "question"),
    ("a call to revise", a.reviews(a.asking(Question("?", revise_plan=True))), "plan-revision"),
    ("an answer", answered("How?"), None),
    ("an ordinary finding", progress(rejects("spec")), None),
    ("a finding against the plan", progress(objecting(GRAVE, DICTATED)), "question"),
    ("it comes before the cap", progress(objecting(DICTATED), max_review_cycles=1), "question"),
    ("a minor one", progress(objecting(GRAVE, DICTATED._replace(severity="minor"))), None),
    ("a person has answered it", answered(DISPUTE, objecting(DICTATED)), None),
    ("a person has answered another", answered("How?", objecting(DICTATED)), "question"),
    ("the plan stands, by a ruling", progress(objecting(DICTATED), RULING), None),
    ("the code has changed since", progress(objecting(DICTATED, fingerprint=EARLIER)), None),
)
def test_what_blocks_a_task(reviews, blocked_by):
    assert reviews.blocked_by == blocked_by


def test_a_dispute_quotes_only_what_is_against_the_plan():
    second = Finding("critical", "plan-mandated: no salt")
    question = progress(objecting(DICTATED, GRAVE, second)).open_question
    assert question == Question(f"{DISPUTE}; critical: plan-mandated: no salt")


def test_a_dispute_is_cut_to_fit_a_trailer():
    long = Finding("important", f"plan-mandated: {'x' * 9_000}")
    assert 2_000 < len(progress(objecting(long)).open_question.text) < 2_100


def stamped(*stamps):
    return a.reviews(a.task(stamps=stamps))


WIP = Stamp(wip="half done")
SKIP = a.record(skip="done elsewhere")


@table(
    "reviews, status",
    ("no commit", stamped(), "in_progress"),
    ("only work in progress", stamped(WIP), "in_progress"),
    ("such a commit that was tested", stamped(WIP._replace(outcomes=(PASSED,))), "spec_review"),
    ("an ordinary commit before it", stamped(Stamp(), WIP), "spec_review"),
    ("a verdict on it", stamped(saying(rejects("spec"), wip="so far").stamp), "spec_review"),
    ("spec has passed", progress(passes("spec")), "quality_review"),
    ("quality has asked for a fix", progress(*QUALITY_REJECTED), "quality_review"),
    ("both have passed", progress(*BOTH), "complete"),
    ("an edit since", progress(passes("spec", FIRST), passes("quality", FIRST)), "spec_review"),
    ("a skip", a.reviews(a.task(SKIP, paths=())), "skipped"),
    ("a skip that leaves changes", progress(SKIP), "spec_review"),
)
def test_a_tasks_status(reviews, status):
    assert reviews.status == status


@table(
    "records, outcome",
    ("no verdict", [], "missing"),
    ("only the implementer's pass", [passes("final", by="dev")], "missing"),
    ("a pass", [passes("final")], "approved"),
    ("an edit since", [passes("final", EARLIER)], "stale"),
    ("a rejection", [rejects("final")], "rejected"),
    ("a fix that nobody has reviewed", [rejects("final", EARLIER)], "rejected"),
)
def test_the_final_reviews_outcome(records, outcome):
    assert a.final(*records).outcome == outcome


@table(
    "reviews, stage",
    ("the one that is due", progress(passes("spec")), "quality"),
    ("an approved task begins again", progress(*BOTH), "spec"),
    ("so does an approved branch", a.final(passes("final")), "final"),
)
def test_the_next_stage(reviews, stage):
    assert reviews.next_stage == stage


def test_a_token_names_one_diff_of_one_subject():
    others = [
        a.task(task_id="task-2"),
        a.task(diff=a.task().diff._replace(fingerprint=EARLIER)),
        a.task(diff=MODIFIED),
    ]
    tokens = [each.token for each in (progress(), a.final(), *map(a.reviews, others))]
    assert len(set(tokens)) == len(tokens)
    assert {len(token) for token in tokens} == {8}


def test_a_token_outlasts_a_verdict_and_the_start_of_the_final_fixes():
    assert progress(passes("spec")).token == progress().token
    assert a.reviews(a.task(task_id="final", uid="final other")).token == a.final().token


@table(
    "reviews, waits",
    ("for its spec review", progress(), True),
    ("for its quality review", progress(passes("spec")), True),
    ("rejected, to be fixed later", progress(rejects("spec")), True),
    ("work in progress", stamped(WIP), False),
    ("approved", progress(*BOTH), False),
    ("blocked", a.reviews(a.asking(Question("How?"))), False),
    ("damaged", progress(a.record(damage=("cut",))), False),
)
def test_a_task_may_wait_only_where_reviews_come_before_the_merge(reviews, waits):
    assert may_wait(reviews, a.policy(reviews="before-merge")) is waits
    assert not may_wait(reviews, a.policy())
