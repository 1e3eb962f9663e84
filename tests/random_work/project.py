"""The small project that is worked on. Each edit writes a token that was never seen before."""

import re

from harness import PLAN_TEXT as THREE_TASKS

OWN = {"task-1": "src/login.py", "task-2": "src/logout.py"}
OTHER = "other.py"  # no task's
AD_HOC = "extra"  # a task in no plan, which a way out may ask for
SCOPES = OWN | {AD_HOC: OTHER}
FILES = [*OWN.values(), OTHER]
PLAN_TEXT = THREE_TASKS.partition("### Task 3")[0].replace("Create:", "Modify:")

TOKEN = re.compile(r"token_\d+")
ADDED = re.compile(r"(?m)^\+(token_\d+)")

# Two places to edit, so far apart that git merges a change of each.
SOURCE = "token_0 = 1\n" + "".join(f"line_{n} = {n}\n" for n in range(9)) + "token_0 = 1\n"

TEST = "sh check.sh"
# It notes what it passed, so that the model need not take our word for what was tested.
SUITE = f"""\
[ -z "$DURING" ] || . "$DURING"
seen=$(cat {" ".join(FILES)})
echo 1..1
case $seen in *BROKEN*) echo "not ok 1"; exit 1;; esac
echo "$seen" >>../tested
echo "ok 1"
"""

_CHECKS = f'[checks]\ntest = "{TEST}"\n'
POLICIES = {
    "none": None,
    "checks": _CHECKS,
    "at-review": f'evidence = "at-review"\n{_CHECKS}',
    "during-plan": f'require_task = "during-plan"\n{_CHECKS}',
}


def with_token(text, token, *, at_end=False, broken=False):
    """Return the file's text with its first or last line replaced, and any conflict gone."""
    lines = SOURCE.splitlines()
    found = re.findall(r"(?m)^token_.*", text)
    lines[0], lines[-1] = found[0], found[-1]
    lines[-1 if at_end else 0] = f"{token} = {'BROKEN' if broken else 1}"
    return "\n".join(lines) + "\n"
