import os
import stat
from pathlib import Path
from types import SimpleNamespace

import pytest

from pfnet_core.storage.atomic import replacing

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")


def write(path, text):
    with replacing(path) as temporary:
        temporary.write_text(text)
        return stat.S_IMODE(temporary.stat().st_mode)


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    def write_half():
        with replacing(tmp_path / "file") as temporary:
            temporary.write_text("ne")
            raise OSError("disk full")

    (tmp_path / "file").write_text("old")
    with pytest.raises(OSError, match="disk full"):
        write_half()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_permissions_and_is_never_more_open(tmp_path, mode):
    (file := tmp_path / "file").touch()
    file.chmod(mode)
    assert write(file, "new") == 0o600
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == ("new", mode)


@posix
def test_a_new_file_gets_the_usual_permissions(tmp_path):
    (tmp_path / "usual").touch()
    write(tmp_path / "new", "")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode


@posix
def test_a_link_stays_and_its_target_is_replaced(tmp_path):
    write(target := tmp_path / "store" / "file", "old")
    (link := tmp_path / "link").symlink_to("store/file")
    write(link, "new")
    assert (link.is_symlink(), target.read_text()) == (True, "new")


@posix
def test_a_link_to_what_is_no_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to("pipe")
    with pytest.raises(OSError, match="Not a regular file"):
        write(tmp_path / "link", "new")
    assert (tmp_path / "pipe").is_fifo()


def test_windows_waits_until_a_reader_lets_go(tmp_path, monkeypatch):
    refusals, replace = [PermissionError()] * 2, Path.replace

    def when_free(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr("pfnet_core.storage.atomic.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(Path, "replace", when_free)
    write(tmp_path / "file", "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["new"]
