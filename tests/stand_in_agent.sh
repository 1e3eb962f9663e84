#!/bin/sh
# Plays any role. On its Nth call for a task and role it runs $STAGE/TASK.ROLE.N, if a test has
# written that; else it does the role's job well.
set -u
part="$SDD_TASK.$SDD_ROLE"
echo "$part" >>"$STAGE/calls"
call="$STAGE/$part.$(grep -cxF "$part" "$STAGE/calls")"
echo "${0##*/} $*" >"$call.command"
echo "$SDD_ACTOR" >"$call.actor"
pwd >"$call.folder"
cat >"$call.brief"

file="src/part${SDD_TASK#task-}.py"
[ "$SDD_TASK" = final ] && file=src/part1.py
write() { mkdir -p src && echo "$1" >"$file"; }
finish() { echo "Status: DONE"; }
pass() { echo '{"verdict": "pass"}'; }
reject() { echo "{\"verdict\": \"fail\", \"findings\": [\"important: $1\"]}"; }
kill_drive() { kill -s "${1:-KILL}" "$(cat "$CHECKOUT/.git/sdd-hooks/drive/lock")"; }
# Prints what a real program printed.
replay() { cat "$RECORDINGS/$1.out" 2>/dev/null; cat "$RECORDINGS/$1.err" >&2 2>/dev/null || :; }
# Waits until another call has begun, which shows that the two run at once.
meet() { for _ in $(seq 2000); do [ -e "$STAGE/$1.folder" ] && return; sleep 0.05; done; exit 1; }

if [ -f "$call" ]; then
    . "$call"
    exit
fi
case $SDD_ROLE in
implementer) write "done = 1" && finish ;;
fixer) write "fixed = '${call##*/}'" && finish ;;
*) pass ;;
esac
