"""What differs on students' machines: Windows, Macs, network drives and full disks."""

import errno
import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from pathlib import Path

import psutil
import pytest
from packaging.requirements import Requirement

import connlang
from connlang.base.atomic import replacing
from connlang.runs import local as workers
from connlang.runs.store.lock import IN_USE, FolderBusy, locked
from tests.support import SPEAKER, SRN, command, files_of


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


def python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", timeout=300)


def leave_the_jobs_to_the_workers(monkeypatch):
    take = workers._LocalRun._take_jobs
    main = threading.current_thread()
    monkeypatch.setattr(
        workers._LocalRun, "_take_jobs", lambda run: () if threading.current_thread() is main else take(run)
    )


@pytest.mark.slow
def test_workers_report_their_progress_without_a_temporary_folder(here, monkeypatch):
    leave_the_jobs_to_the_workers(monkeypatch)
    monkeypatch.setattr(tempfile, "tempdir", str(here / "absent"))
    told = []
    model = connlang.loads(f"{SRN}train (on=heard, updates=8000, test_every=1000)")
    model.train(subjects=2, jobs=2, out="run", backend="numpy", progress=lambda done, _: told.append(done))
    assert told == sorted(told)
    assert told[-1] == 2
    assert any(done % 1 for done in told)


@pytest.mark.slow
def test_a_worker_limits_accelerate_to_one_thread(here, monkeypatch):
    leave_the_jobs_to_the_workers(monkeypatch)
    monkeypatch.delenv("VECLIB_MAXIMUM_THREADS", raising=False)
    limits = set()

    def look(done, total):
        limits.update(each.environ().get("VECLIB_MAXIMUM_THREADS") for each in running_children())

    connlang.load("xor").train(subjects=2, variant="base", jobs=2, backend="numpy", progress=look)
    assert "1" in limits


def running_children():
    return [each for each in psutil.Process().children() if each.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.slow
def test_the_command_limits_accelerate_before_numpy_loads(here, monkeypatch):
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", "8")
    ending = python("""
import os, runpy, sys

def watch(event, details):
    if event == "import" and details[0] == "numpy":
        print("limit", os.environ["VECLIB_MAXIMUM_THREADS"], file=sys.stderr)

sys.addaudithook(watch)
sys.argv[1:] = "train xor --variant base --subjects 1 --backend numpy".split()
runpy.run_module("connlang", run_name="__main__")
""")
    assert (ending.returncode, ending.stderr.splitlines()[0]) == (0, "limit 1")


def refuse_locks(monkeypatch, code=errno.ENOLCK):
    def refuse(descriptor, operation):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("code", ["ENOSYS", "ENOLCK", "ENOTSUP"])
def test_a_drive_without_locks_takes_one_run_at_a_time(here, monkeypatch, code):
    train = ("train", "xor", "--variant", "base", "--subjects", 1, "--backend", "numpy", "--out")
    command(*train, "local")
    refuse_locks(monkeypatch, getattr(errno, code))
    with locked(here / "distant"):
        refused = command(*train, "distant")
    assert (refused.status, "another run is writing" in refused.err) == (2, True)
    assert command(*train, "distant").status == 0
    assert files_of(here / "distant") == files_of(here / "local")


def kill_a_run_on_a_drive_without_locks(machine):
    ending = python(f"""
import errno, fcntl, os, pathlib, signal, socket

def refuse(descriptor, operation):
    raise OSError(errno.ENOLCK, "No locks available")

fcntl.flock, socket.gethostname = refuse, lambda: {machine!r}
from connlang.runs.store.lock import locked

with locked(pathlib.Path("run")):
    os.kill(os.getpid(), signal.SIGKILL)
""")
    assert ending.returncode == -signal.SIGKILL, ending.stderr


def test_the_marker_of_a_run_killed_on_this_machine_is_cleared(here, monkeypatch):
    refuse_locks(monkeypatch)
    kill_a_run_on_a_drive_without_locks(socket.gethostname())
    assert (here / "run" / IN_USE).exists()
    with locked(here / "run"):
        pass
    assert not (here / "run" / IN_USE).exists()


def test_the_marker_of_another_machine_gets_advice_that_works(here, monkeypatch):
    refuse_locks(monkeypatch)
    kill_a_run_on_a_drive_without_locks("another-machine")
    with pytest.raises(FolderBusy) as refusal, locked(here / "run"):
        pass
    Path(re.search("delete the file `(.*)`", str(refusal.value))[1]).unlink()
    with locked(here / "run"):
        assert (here / "run" / IN_USE).exists()


@pytest.mark.parametrize(
    ("system", "processor", "newest_by_python"),
    [
        ("darwin", "x86_64", ["0.45.1", "0.45.1", "0.45.1", None]),
        ("darwin", "arm64", ["0.50.0"] * 4),
        ("win32", "AMD64", ["0.50.0"] * 4),
        ("win32", "ARM64", [None, "0.50.0", "0.50.0", "0.50.0"]),
        ("linux", "x86_64", ["0.50.0"] * 4),
        ("linux", "aarch64", ["0.50.0"] * 4),
    ],
)
def test_pip_is_asked_only_for_an_llvmlite_that_has_wheels(system, processor, newest_by_python):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))
    requirements = [Requirement(each) for each in project["project"]["dependencies"] if "llvmlite" in each]
    for version, newest in zip(("3.11", "3.12", "3.13", "3.14"), newest_by_python, strict=True):
        machine = {"sys_platform": system, "platform_machine": processor, "python_version": version}
        asked = [each.specifier for each in requirements if each.marker.evaluate(machine)]
        picked = [max(specifier.filter(["0.45.1", "0.46.0", "0.50.0"])) for specifier in asked]
        assert picked == ([newest] if newest else []), version


@pytest.mark.slow
def test_commands_work_without_llvmlite_even_on_a_native_run(here):
    (here / "mine.conn").write_text(SPEAKER, encoding="utf-8")
    assert command("train", "mine", "--set", "updates=200", "--out", "native").status == 0
    for line in (
        "train mine --set updates=200 --out plain",
        "say native 'ACTION=EATS AGENT=CAT PATIENT=GIRL'",
        "report native",
    ):
        ending = python(f"""
import runpy, shlex, sys

sys.modules["llvmlite"] = None
sys.argv[1:] = shlex.split({line!r})
runpy.run_module("connlang", run_name="__main__")
""")
        assert (ending.returncode, ending.stderr.count("slower NumPy back end")) == (0, 1), ending.stderr
    assert (here / "native" / "report.html").exists()
