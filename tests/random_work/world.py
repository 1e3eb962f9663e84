"""A repository, its remote and the model, with the commands that keep the three in step."""

import copy
import re
import shlex
import subprocess
import tomllib
from collections import Counter

from harness import BIN, PLAN, Repo
from random_work import project
from random_work.model import FINAL, Model
from random_work.project import ADDED, FILES, SCOPES, TOKEN

TRUNK = "origin/main"
IMPLEMENTER = "dev@example.com"


class World:
    def __init__(self, folder, env):
        self.folder, self.repo = folder, Repo(folder / "repo", env)
        self.model = Model()
        self.log = []  # all that was typed
        self.tally = Counter()
        self.accepted = set()  # new commits that the hooks let in
        self.hint = None  # the `next:` line of the last command, if it had one
        self.leads_on = False  # it had one, be it only for a person
        self._count, self._briefed = 0, None

    @classmethod
    def create(cls, folder, env, policy, script):
        """Return a world on a new branch, whose hooks call this script."""
        world = cls(folder, env)
        repo = Repo.create(world.repo.path, env)
        repo.write({PLAN: project.PLAN_TEXT, "check.sh": project.SUITE, "../tested": ""})
        repo.write(dict.fromkeys(FILES, project.SOURCE))
        repo.write({".sdd-hooks.toml": policy} if policy else {})
        world.must("git add -A && git commit -qm base")
        world.must("git init -q --bare --template= ../remote && git remote add origin ../remote")
        world.must("git push -qu origin main && git switch -qc feature")
        world.log.clear()
        repo.sdd("install --native").ok()
        for hook in (repo.path / ".git/hooks").iterdir():
            hook.write_text(hook.read_text().replace(str(BIN / "sdd-hooks"), str(script)))
        return world

    def copy_to(self, folder):
        subprocess.run(["cp", "-a", self.folder, folder], check=True)
        world = copy.deepcopy(self)
        world.folder, world.repo.path, world.tally = folder, folder / "repo", Counter()
        return world

    def unique(self, word):
        self._count += 1
        return f"{word}_{self._count:04}"

    # Looking.

    @property
    def head(self):
        return self.repo.git("rev-parse", "HEAD")

    def files(self):
        return {name: self.repo.read(name) for name in FILES}

    def tokens(self, revision=None):
        """Return the tokens in a commit, or else in the working tree."""
        if revision:
            return set(TOKEN.findall(self.repo.git("grep", "-h", "^token_", revision)))
        return set(TOKEN.findall("".join(self.files().values())))

    def tested(self):
        return set(TOKEN.findall(self.repo.read("../tested")))

    def added_by(self, commit):
        return set(ADDED.findall(self.repo.git("show", "-m", "--format=", commit)))

    def commits(self, *limits):
        return self.repo.git("rev-list", "--first-parent", *limits, f"{TRUNK}..").split()

    @property
    def task(self):
        """Return the started task. It only steers the work: the model never asks."""
        ledger = self.repo.path / ".git/sdd-hooks/ledger.toml"
        branches = tomllib.loads(ledger.read_text()).get("branches", {}) if ledger.exists() else {}
        return branches.get("feature", {}).get("started", {}).get("task_id")

    @property
    def own_file(self):
        return SCOPES.get(self.task, FILES[0])

    # Doing.

    def edit(self, path, **how):
        token = self.unique("token")
        self.model.path_of[token] = path
        self.repo.write({path: project.with_token(self.repo.read(path), token, **how)})
        self.note(f"# {path}: {token} {how or ''}")
        return token

    def note(self, line):
        self.log.append(line)
        self.hint, self.leads_on = None, False

    def _tick(self, line):
        """Log a command, and move git's clock: a seed then gives the same commits in every run."""
        self.note(line)
        self.tally["commands"] += 1
        now = f"{1_700_000_000 + 2 * len(self.log)} +0000"
        self.repo.env |= {"GIT_AUTHOR_DATE": now, "GIT_COMMITTER_DATE": now}

    def _checked(self, result):
        if result.code:
            self.log[-1] += f"  # exit {result.code} {' '.join(sorted(result.rules))}"
        assert "Traceback" not in result.text, result.text
        assert "could-not-run" not in result.rules, result.text
        self.model.fixes_began |= "this is a fix for the final review" in result.err
        return result

    def sh(self, line, **options):
        self._tick(line)
        return self._checked(self.repo.sh(line, **options))

    def must(self, line, **options):
        return self.sh(line, **options).ok()

    def commit(self, flags):
        before = self.files()
        if "--amend" in flags and not self.repo.sh("git rev-parse -q --verify HEAD^2").code:
            self.model.from_merges |= self.tokens() - self.tokens("HEAD")
        result = self.sh(f"git commit -qa {flags}")
        assert self.files() == before, "a commit changed the user's files"
        if not (result.code or "--amend" in flags or "--no-verify" in flags):
            self.accepted.add(self.head)
        return result

    def sdd(self, line):
        """Run a command of ours, and tell the model of each exception that it made."""
        self._tick(f"sdd-hooks {line}")
        words, index = shlex.split(line), self.repo.path / ".git/index"
        before = self.files(), index.read_bytes()
        result = self._checked(self.repo.sdd(line))
        if words[0] != "finish" or result.code:
            assert self.files() == before[0], "it changed the user's files"
        if words[0] != "finish" and index.read_bytes() != before[1]:  # maybe only its timestamps
            (earlier := self.folder / "index").write_bytes(before[1])
            entries = self.repo.git("ls-files", "-s", GIT_INDEX_FILE=str(earlier))
            assert self.repo.git("ls-files", "-s") == entries, "it changed the index"
        if not result.code:
            self._note_exception(words)
            hints = re.findall(r"(?m)^next: (.*)", result.out)
            # What a person is to write, or to ask of a colleague, comes from `status --json`.
            is_by_hand = re.search(r"(?m)^next: (git add -A|git push|.*--agent)", result.out)
            self.hint = hints[0] if hints and not is_by_hand else None
            self.leads_on = bool(hints)
        return result

    def _note_exception(self, words):
        model = self.model
        match words:
            case ["scope", "add", *paths, "--reason", _]:
                model.widened |= {(self.task, path.removeprefix(":/")) for path in paths}
            case ["run", "--no-tests" | "--excuse", reason]:
                model.untested[reason] = self.tokens()
            case ["resolve", "--commit", *commits, "--reason", reason]:
                model.excused[reason] = set().union(*map(self.added_by, commits[::2]))
            case ["start", "final", *_]:
                model.fixes_began = True

    def review(self, stage, task, *, passes=True, reviewer="ana"):
        """Read the brief, and give a verdict. Only what a brief has shown counts as reviewed."""
        task = FINAL if stage == FINAL else task
        tokens, shown = self.tokens("HEAD"), self.model.shown[task]
        if tokens - shown - self.model.upstream and self._briefed != (task, self.head):
            role = FINAL if stage == FINAL else f"{stage.replace('both', 'spec')} {task}"
            self.model.last_shown[task] = set(ADDED.findall(self.sdd(f"brief {role}").out))
            shown |= self.model.last_shown[task]
            self._briefed = task, self.head
        finding = None if passes else self.unique("finding")
        which = "" if stage == FINAL else f"--task {task}"
        verdict = "--pass" if passes else f"--fail --finding {finding}"
        result = self.sdd(f"review {stage} {which} {verdict} --as {reviewer}")
        if not result.code and reviewer != IMPLEMENTER:
            for each in ("spec", "quality") if stage == "both" else (stage,):
                self.model.note_verdict(task, each, tokens, finding)
        return result
