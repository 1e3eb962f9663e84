"""A repository whose agents are scripted stand-ins."""

import os
import shutil
from pathlib import Path

from harness import PLAN, Repo

STAND_IN = Path(__file__).with_name("stand_in_agent.sh")
RECORDINGS = Path(__file__).with_name("fixtures") / "agents"
AGENTS = '[agents]\nimplementer = "agent --edit"\nreviewer = "agent --read"\n'
INDEPENDENT = "Depends on: none"
NAMES = ("agent", "claude", "codex", "gemini")
# As cheap as a test command can be. The policy calls it the test, so it needs no counts.
CHECK = "! grep -rs BROKEN src"


def plan(tasks, mark=""):
    sections = (
        f"### Task {n}: Part {n}\n\n{mark}\n\n**Files:**\n- Create: `src/part{n}.py`\n\n"
        "- [ ] Write it.\n"
        for n in range(1, tasks + 1)
    )
    return "# Parts\n\n" + "\n".join(sections)


class Theatre(Repo):
    def __init__(self, repo, tasks=1, test=CHECK, policy="", mark="", agents=AGENTS):
        self.stage = repo.path.parent / "stage"
        (self.stage / "bin").mkdir(parents=True)
        path = f"{self.stage / 'bin'}{os.pathsep}{repo.env['PATH']}"
        super().__init__(repo.path, repo.env | {"PATH": path, "STAGE": str(self.stage)})
        self.env |= {"RECORDINGS": str(RECORDINGS), "CHECKOUT": str(repo.path)}
        for name in NAMES:  # so that no test can reach a real agent
            stand_in = shutil.copy(STAND_IN, self.stage / "bin" / name)
            os.chmod(stand_in, 0o755)
            assert shutil.which(name, path=path) == str(stand_in)
        checks = f"[checks]\ntest = '{test}'\n" * bool(test)
        self.write({PLAN: plan(tasks, mark), ".sdd-hooks.toml": f"{policy}\n{agents}{checks}"})
        self.sh("git add -A && git commit -nqm plan && git branch -f main").ok()

    def script(self, scripts):
        for call, text in scripts.items():
            (self.stage / call).write_text(text)

    def hook(self, name, text):
        path = self.path / ".git/hooks" / name
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)

    @property
    def calls(self):
        path = self.stage / "calls"
        return path.read_text().split() if path.exists() else []

    def seen(self, name):
        return (self.stage / name).read_text()

    def drive(self, flags="", **options):
        return self.sdd(f"drive {flags}", **options)

    @property
    def subjects(self):
        return self.git("log", "--reverse", "--format=%s", "main..").splitlines()

    @property
    def changed(self):
        return self.git("diff", "--name-only", "main", "HEAD").splitlines()

    @property
    def dirt(self):
        return self.sh("git status --porcelain").out.splitlines()

    def assert_nothing_is_left(self):
        assert len(self.git("worktree", "list").splitlines()) == 1
        assert self.git("branch", "--format=%(refname:short)").split() == ["feature", "main"]
        assert not (self.path / ".sdd-worktrees").exists()

    def verify_in_a_clone(self):
        self.clone(self.path.parent / "clone").sdd("verify --require-final origin/main..HEAD").ok()
