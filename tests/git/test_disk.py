"""The atomic writer."""

import os
import resource
import stat

import pytest

from sdd_hooks.git.disk import replace_file
from sdd_hooks.model.errors import CannotRunError


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(("options", "mode"), [({}, 0o640), ({"new_mode": 0o777}, 0o750)])
def test_a_new_file_gets_its_folder_and_obeys_the_umask(tmp_path, options, mode):
    path = tmp_path / "a" / "b" / "file"
    umask = os.umask(0o027)
    try:
        replace_file(str(path), b"\xff\r\n", **options)
    finally:
        os.umask(umask)
    assert (path.read_bytes(), mode_of(path)) == (b"\xff\r\n", mode)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("mode", [0o600, 0o444, 0o775])
def test_an_existing_file_keeps_its_mode(tmp_path, monkeypatch, mode):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "file").write_text("old")
    path.chmod(mode)
    replace_file("file", b"new", new_mode=0o777)
    assert (path.read_text(), mode_of(path)) == ("new", mode)


def test_a_write_that_fails_half_way_leaves_the_old_file_and_no_draft(tmp_path):
    (path := tmp_path / "file").write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        with pytest.raises(CannotRunError) as raised:
            replace_file(str(path), b"x" * 100)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert f"cannot write {path}, which is unchanged" in str(raised.value)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_a_folder_that_cannot_be_made_is_reported(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(CannotRunError, match=r"cannot write .*file/below"):
        replace_file(str(tmp_path / "file" / "below"), b"")
