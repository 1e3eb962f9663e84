#!/bin/sh
# Plays any role. On its Nth call for a task and role it runs $STAGE/TASK.ROLE.N, if a test has
# written that; else it does the role's job well.
set -u
part="$SDD_TASK.$SDD_ROLE"
echo "$part" >>"$STAGE/calls"
call="$STAGE/$part.$(grep -cxF "$part" "$STAGE/calls")"
echo "${0##*/} $*" >"$call.command"
echo "$SDD_ACTOR" >"$call.actor"
cat >"$call.brief"

file="src/part${SDD_TASK#task-}.py"
[ "$SDD_TASK" = final ] && file=src/part1.py
write() { mkdir -p src && echo "$1" >"$file"; }
finish() { echo "Status: DONE"; }
pass() { echo '{"verdict": "pass"}'; }
reject() { echo "{\"verdict\": \"fail\", \"findings\": [\"important: $1\"]}"; }
kill_drive() { kill -s "${1:-KILL}" "$(cat .git/sdd-hooks/drive/lock)"; }

if [ -f "$call" ]; then
    . "$call"
    exit
fi
case $SDD_ROLE in
implementer) write "done = 1" && finish ;;
fixer) write "fixed = '${call##*/}'" && finish ;;
*) pass ;;
esac
