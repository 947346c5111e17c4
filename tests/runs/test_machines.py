"""What differs on students' machines: Windows, Macs, network drives and full disks."""

import errno
import secrets
import time
from pathlib import Path

import pytest

import connlang
from connlang.corpus.atomic import replacing


def refuse_renames(monkeypatch, times):
    """As Windows does while a virus scanner has the file open."""
    rename, refusals = Path.replace, iter(range(times))

    def held(source, target):
        if next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)


def test_a_file_that_a_scanner_holds_for_a_moment_is_written(here, monkeypatch):
    refuse_renames(monkeypatch, times=3)
    with replacing(here / "table.csv") as partial:
        partial.write_text("new")
    assert {path.name: path.read_text() for path in here.iterdir()} == {"table.csv": "new"}


def test_a_file_that_stays_held_is_kept_and_gets_a_message(here, monkeypatch):
    (here / "table.csv").write_text("old")
    refuse_renames(monkeypatch, times=1000)
    with (
        pytest.raises(connlang.RunFailure, match="open in another program"),
        replacing(here / "table.csv") as partial,
    ):
        partial.write_text("new")
    assert {path.name: path.read_text() for path in here.iterdir()} == {"table.csv": "old"}


def test_temporary_names_are_short_and_never_shared(here, monkeypatch):
    draws = iter("aab")
    monkeypatch.setattr(secrets, "token_hex", lambda size: next(draws) * 2 * size)
    with replacing(here / "one.npz") as first, replacing(here / "two.npz") as second:
        assert len(first.name) <= len("update-100000.npz")
        first.write_text("1")
        second.write_text("2")
    assert {path.name: path.read_text() for path in here.iterdir()} == {"one.npz": "1", "two.npz": "2"}
