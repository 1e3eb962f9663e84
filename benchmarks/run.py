"""Time this checkout beside other commit linters, and print one Markdown table.

Exit codes: 0 every target is met, 1 some target is missed, 3 some command did not do its job.
"""

import argparse
import os
import platform
import re
import shlex
import sys
import time
import venv
from pathlib import Path

import project
from measure import JobNotDoneError, call
from rows import GROUPS, Row, Settings

CHECKOUT = Path(__file__).resolve().parent.parent
PEERS = ("gitlint", "commitizen", "committed", "prek")


def install(work: Path) -> list[Path]:
    """Each program's folder. pip installs a local path anew each time, and compiles it."""
    folders = []
    for name, source in {"sdd-hooks": str(CHECKOUT), **{peer: peer for peer in PEERS}}.items():
        folders.append(folder := work / name / "bin")
        if not (folder / "pip").exists():
            venv.create(work / name, with_pip=True, symlinks=True, upgrade_deps=True)
        call(work, shlex.join([str(folder / "pip"), "install", "--quiet", "--compile", source]))
    return folders


def isolate(work: Path, programs: list[Path]) -> None:
    """From here on, no setting of this machine's reaches git or Python."""
    path = os.pathsep.join([*map(str, programs), os.environ["PATH"]])
    (work / ".gitconfig").write_text(
        f"[user]\nname = Dev\nemail = {project.AUTHOR}\n[maintenance]\nauto = false\n"
    )
    os.environ.clear()
    os.environ.update(PATH=path, HOME=str(work), LC_ALL="C.UTF-8", GIT_CONFIG_NOSYSTEM="1")


def conditions(settings: Settings) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    facts = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = (line.partition(": ")[2] for line in facts if line.startswith("model name"))
    programs = ("git", "sdd-hooks", "gitlint", "cz", "committed", "pre-commit", "prek")
    lines = ("cz version" if name == "cz" else f"{name} --version" for name in programs)
    versions = [re.findall(r"\d[\d.]+", call(settings.work, line))[0] for line in lines]
    listed = ", ".join(map(" ".join, zip(programs, versions, strict=True)))
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores of "
        f"{next(models, platform.processor())}. Python {platform.python_version()}, {listed}. "
        f"Times are medians of {settings.rounds} interleaved rounds, after one to warm up. "
        "The first rows have five times as many, those with 100,000 commits five at most, and "
        "what takes seconds is run once. "
        "Memory is the peak resident size of the largest process, git included, in one run."
    )


def table(rows: list[Row]) -> str:
    lines = ["| work | measured | against | ratio | target | met |", "|---|--:|---|--:|---|---|"]
    for row in rows:
        ratio, met = (
            "" if row.ratio is None else f"{row.ratio:.2f}×",
            "yes" if row.met else "**no**",
        )
        lines.append(
            f"| {row.work} | {row.measured} | {row.against} | {ratio} | {row.target} | {met} |"
        )
    return "\n".join(lines)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9, metavar="N", help="default: 9")
    parser.add_argument(
        "--only", nargs="+", choices=GROUPS, default=GROUPS, metavar="NAME", help=", ".join(GROUPS)
    )
    parser.add_argument(
        "--work",
        type=Path,
        default=Path.home() / ".cache" / "sdd-hooks-benchmark",
        metavar="DIR",
        help="where environments and repositories are kept between runs (default: %(default)s)",
    )
    parser.add_argument("--small", action="store_true", help="a fiftieth of each size, as a trial")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def main() -> int:
    options = arguments()
    # A folder of our own, since we overwrite and remove things in it.
    work = options.work.resolve() / f"python{sys.version_info.major}.{sys.version_info.minor}"
    work.mkdir(parents=True, exist_ok=True)
    settings = Settings(work, options.rounds, 50 if options.small else 1)
    print(f"installing into {work}", file=sys.stderr)
    isolate(work, install(work))
    rows, broken = [], False
    for name in options.only:
        start = time.monotonic()
        try:
            for row in GROUPS[name](settings):
                rows.append(row)
        except JobNotDoneError as error:
            broken = True
            print(f"{name} stopped short: {error}", file=sys.stderr)
        print(f"{name}: {time.monotonic() - start:.0f} s", file=sys.stderr)
    print(table(rows), conditions(settings), sep="\n\n")
    return 3 if broken else 0 if all(row.met for row in rows) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except JobNotDoneError as error:
        print(error, file=sys.stderr)
        sys.exit(3)
