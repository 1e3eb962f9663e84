import os

import pytest


@pytest.fixture(autouse=True)
def no_forge_of_the_machine(monkeypatch, tmp_path):
    """No token, host or proxy of the machine's gets through, and `gh` is logged out."""
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(
            ("GH_", "GITHUB_", "GITEA_", "FORGEJO_")
        ):
            monkeypatch.delenv(name)
    gh = tmp_path / "bin/gh"
    gh.parent.mkdir()
    gh.write_text("#!/bin/sh\nexit 1\n")
    gh.chmod(0o755)
    monkeypatch.setenv("PATH", str(gh.parent), prepend=os.pathsep)
