"""Checks with the installed command that a resumed run and an extended one equal a fresh one."""

import subprocess
import sysconfig
import time
from pathlib import Path

import psutil

CONNLANG = Path(sysconfig.get_path("scripts")) / "connlang"
LAB = Path("Lab 1 é")
SUBJECTS, UPDATES = 6, 40_000


def training(out, subjects=SUBJECTS, updates=UPDATES, jobs=2):
    return f"train dualpath --out {out} --subjects {subjects} --set updates={updates} --jobs {jobs}".split()


def connlang(*arguments):
    print("> connlang", *arguments, flush=True)
    ending = subprocess.run([CONNLANG, *arguments], cwd=LAB, capture_output=True, encoding="utf-8")
    assert (ending.returncode, "warning" in ending.stderr) == (0, False), ending.stderr
    return ending.stdout


def subjects_under_way(out):
    """How many subjects have their first checkpoint, but not their last."""
    begun = list((LAB / out).glob("weights/*/subject-*/update-0.npz"))
    return sum(not first.with_name(f"update-{UPDATES}.npz").exists() for first in begun)


def kill_while_two_processes_train(out):
    print("> connlang", *training(out), "(to be killed)", flush=True)
    command = subprocess.Popen([CONNLANG, *training(out)], cwd=LAB)
    while subjects_under_way(out) < 2:
        assert command.poll() is None, "the run ended, and two subjects were never trained at once"
        time.sleep(0.05)
    family = psutil.Process(command.pid).children(recursive=True)
    command.kill()
    _, alive = psutil.wait_procs(family, timeout=60)
    assert not alive, f"these outlived the command: {alive}"
    assert not (LAB / out / "summary.csv").exists(), "the run was finished before it was killed"


def tables(out):
    return {path.relative_to(LAB / out): path.read_bytes() for path in (LAB / out).rglob("*.csv")}


def main():
    LAB.mkdir()
    connlang(*training("fresh", jobs=1))
    fresh = tables("fresh")
    assert {Path("summary.csv"), Path("training.csv"), Path("tests/novel.csv")} <= fresh.keys()

    kill_while_two_processes_train("killed")
    connlang(*training("killed"), "--resume")
    assert tables("killed") == fresh, "the resumed run differs from the fresh one"

    connlang(*training("extended", subjects=2, updates=UPDATES // 8))
    connlang("report", "extended")
    connlang(*training("extended"), "--extend")
    assert tables("extended") == fresh, "the extended run differs from the fresh one"

    assert "girl" in connlang("say", "killed", "ACTION=EATS AGENT=CAT PATIENT=GIRL")
    connlang("report", "killed")
    assert "</html>" in (LAB / "killed" / "report.html").read_text(encoding="utf-8")


if __name__ == "__main__":
    main()
