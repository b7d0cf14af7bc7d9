"""Commands that the user pastes."""

from types import SimpleNamespace

import pytest

from pfnet_core.storage.shell import command_line


@pytest.mark.parametrize(
    ("platform", "word", "quoted"),
    [
        ("linux", "R&D (new)", "'R&D (new)'"),
        ("win32", r"C:\runs\one", r"C:\runs\one"),
        ("win32", r"C:\R&D\run(2)", r'"C:\R&D\run(2)"'),
        ("win32", "my run", '"my run"'),
        ("win32", "Ann's $5", "'Ann''s $5'"),
    ],
)
def test_a_path_stays_one_word(monkeypatch, platform, word, quoted):
    monkeypatch.setattr("pfnet_core.storage.shell.sys", SimpleNamespace(platform=platform))
    assert command_line(["pfnet", word]) == f"pfnet {quoted}"
