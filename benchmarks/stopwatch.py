"""Run `stopwatch.py REPORT COMMAND...`, and write its exit code, seconds and peak bytes to REPORT.

A child's peak memory starts at its parent's, so the parent must be a process as small as this one.
"""

import os
import sys
import time

report, *command = sys.argv[1:]
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
seconds = time.perf_counter() - start
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
with open(report, "w") as file:
    print(os.waitstatus_to_exitcode(status), seconds, peak, file=file)
