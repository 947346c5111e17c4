"""A real Dask scheduler on loopback, with two worker processes that cannot see the caller's files."""

import json
import os
import subprocess
import sys
import threading
import warnings

import pytest

import connlang
from connlang.runs.cluster import _WorkerWatch
from tests.runs.support import assert_same_run
from tests.support import SRN, command, files_of, start

distributed = pytest.importorskip("distributed")
LOOPBACK = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    with (
        distributed.LocalCluster(n_workers=0, **LOOPBACK) as scheduler,
        distributed.Client(scheduler) as client,
    ):
        worker = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        worker += [
            "--nthreads=1",
            "--no-nanny",
            "--no-dashboard",
            "--host=127.0.0.1",
            "--dashboard-address=127.0.0.1:0",
        ]
        workers = [subprocess.Popen(worker, cwd=elsewhere, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield client, workers
        finally:
            for process in workers:
                process.kill()
                process.wait()


@pytest.mark.slow
def test_the_same_run_comes_from_a_cluster_that_loses_a_worker(cluster, here):
    client, workers = cluster
    (here / "words.txt").write_text("the owl hoots .\nthe fox sleeps .\n", encoding="utf-8")
    text = SRN.replace('generate("animals", language=english, items=30)', 'read("words.txt")')
    (here / "mine.conn").write_text(
        f"{text}train (on=heard, updates=90000, test_every=30000)\ntest t = predict(heard)", encoding="utf-8"
    )
    assert (
        command(
            "train", "mine", "--subjects", 2, "--scheduler", client.scheduler.address, "--out", "first"
        ).status
        == 0
    )
    assert str(here) not in client.run(os.getcwd).values()

    model = connlang.load("mine")
    for name in ("mine.conn", "words.txt"):
        (here / name).unlink()
    model.train(subjects=8, out="local", jobs=1)
    model.train(
        subjects=8, out="distant", client=client, progress=lambda done, total: done == 2 and workers[0].kill()
    )
    assert workers[0].poll() is not None
    assert files_of(here / "distant") == files_of(here / "local")

    def interrupt(done, total):
        if done > 2.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.train(subjects=8, out="both", jobs=1, progress=interrupt)
    model.train(out="both", resume=True, client=client)
    assert files_of(here / "both") == files_of(here / "local")


@pytest.mark.slow
def test_a_cluster_extends_a_run_that_started_from_another(cluster, here):
    text = SRN + 'start (from="first")\ntrain (on=heard, updates=40, momentum=0.5, test_every=20)\n'
    longer = connlang.loads(text.replace("updates=40", "updates=70") + "test t = predict(heard)")
    connlang.loads(SRN + "train (on=heard, updates=9)").train(3, out="first")
    connlang.loads(text).train(2, out="run", client=cluster[0])
    with pytest.warns(connlang.ConnlangWarning, match="superseded"):
        longer.train(3, out="run", extend=True, client=cluster[0])
    longer.train(3, out="fresh", jobs=1)
    assert_same_run("run", "fresh")


@pytest.mark.slow
def test_a_workers_other_set_up_is_recorded_and_told(cluster, here):
    def pretend(version):
        import numpy

        was, numpy.__version__ = numpy.__version__, version
        return was

    client = cluster[0]
    (real,) = set(client.run(pretend, "1.0.0").values())
    try:
        with pytest.warns(
            connlang.ConnlangWarning, match=f"2 subjects had another set-up.*numpy 1.0.0, not {real}"
        ):
            connlang.loads(SRN + "train (on=heard, updates=9)").train(2, out="run", client=client)
    finally:
        client.run(pretend, real)
    (other,) = json.loads((here / "run" / "run.json").read_bytes())["outcome"]["other_setups"]
    assert (other["setup"]["numpy"], other["subjects"]) == ("1.0.0", [[0, 1], [0, 2]])


def test_what_is_no_client_gets_a_message():
    with pytest.raises(connlang.Mistake, match="Dask client"):
        connlang.load("xor").train(client=4)


@pytest.mark.slow
def test_a_run_says_at_the_time_that_there_are_no_workers_and_goes_on_when_one_comes(here):
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, **LOOPBACK) as empty:
        arguments = ("--variant", "base", "--subjects", 2, "--scheduler", empty.scheduler_address)
        process = start("train", "xor", *arguments)
        give_up = threading.Timer(300, process.kill)
        give_up.start()
        try:
            first_line = process.stderr.readline()
            empty.scale(1)
            later_lines = process.communicate()[1]
        finally:
            give_up.cancel()
            process.kill()
    assert first_line.startswith("warning: the cluster has no workers, with 0 of 2 subjects done")
    assert (process.returncode, "no workers" in later_lines) == (0, False)


@pytest.mark.slow
def test_a_run_ends_with_a_message_when_its_scheduler_is_gone(here, monkeypatch):
    monkeypatch.setattr("connlang.runs.cluster._SECONDS_WITHOUT_WORKERS", 0)
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as empty, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", connlang.ConnlangWarning)
        warnings.showwarning = lambda *details: empty.close()
        with pytest.raises(connlang.RunFailure, match=r"cluster|scheduler"):
            connlang.load("xor").train(subjects=1, client=empty.scheduler_address)


@pytest.mark.parametrize(
    ("looks", "warned"),
    [
        ([{"old": ["task"]}, {"new": ["task"]}, {"newer": ["task"]}, {"newest": ["task"]}], 1),
        ([{"old": ["task"]}, {"new": ["task"]}, {"new": ["task"]}], 0),
        ([{"old": ["task"]}, {"old": ["task"], "idle": []}, {"old": ["task"]}], 0),
    ],
)
def test_workers_that_end_before_they_finish_any_subject_get_one_warning(looks, warned, recwarn):
    warnings.simplefilter("always")
    watch = _WorkerWatch("with 0 of 1 subjects done")
    for tasks in looks:
        watch.look(tasks)
    assert sum("without finishing a subject" in str(each.message) for each in recwarn) == warned
