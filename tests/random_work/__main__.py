"""A long run: `PYTHONPATH=tests python -m random_work 0 5000 --log random.jsonl`."""

import argparse
import gc
import json
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from random_work.sequences import sequences_in
from sdd_hooks.rules.judge import RULES


def main():
    parser = argparse.ArgumentParser(prog="python -m random_work")
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("end", type=int, help="the seed to stop before")
    parser.add_argument("--log", type=Path, help="a line for each seed: those in it are not rerun")
    parser.add_argument("--again", action="store_true", help="rerun those that the log has failed")
    parser.add_argument("--without", metavar="RULE", help="switch off one, such as check_scope")
    options = parser.parse_args()
    if options.without:
        del RULES[{rule.__name__: rule for rule in RULES}[options.without]]
    seeds, results = range(options.first, options.end), _read(options.log)
    with tempfile.TemporaryDirectory() as folder, sequences_in(Path(folder)) as sequences:
        gc.freeze()
        for seed in seeds:
            if seed not in results or (options.again and results[seed]["fault"]):
                results[seed] = _play(sequences, seed)
                if options.log:
                    with options.log.open("a") as log:
                        print(json.dumps(results[seed]), file=log)
    failed = [seed for seed in seeds if results[seed]["fault"]]
    tally = sum((Counter(results[seed]["tally"]) for seed in seeds), Counter())
    print(f"{len(seeds)} sequences, {len(failed)} failed: {failed}\n{dict(tally)}")
    return 1 if failed else 0


def _read(log):
    lines = log.read_text().splitlines() if log and log.exists() else []
    return {result["seed"]: result for result in map(json.loads, lines)}


def _play(sequences, seed):
    sequences.tally.clear()
    fault = ""
    try:
        sequences.play(seed)
    except Exception as error:
        fault = "".join(traceback.format_exception_only(error))
        print(f"seed {seed}: {fault}", flush=True)
    return {"seed": seed, "fault": fault, "tally": dict(sequences.tally)}


sys.exit(main())
