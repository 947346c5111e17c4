"""Long work says how far it has come."""

import re

import pytest

from connlang.cli import progress
from tests.support import command


@pytest.mark.slow
def test_a_log_gets_the_loss_and_the_time_left(here, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_A_LINE", 0)
    said = command("train", "xor", "--subjects", 1, "--backend", "numpy", "--set", "epochs=100").err
    assert re.search(r"^xor: \d+% of 2 networks, loss [\d.e-]+, \d+:\d\d:\d\d left$", said, re.MULTILINE)


def test_the_pace_leaves_out_what_was_done_before(monkeypatch):
    shown, clock = [], iter([100, 110])
    monkeypatch.setattr(progress.time, "monotonic", lambda: next(clock))
    display = progress.Display(lambda done, total, text: shown.append(text))
    display.progress(2, 4)
    display.progress(2.5, 4)
    assert shown == ["50% of 4 networks", "62% of 4 networks, 0:00:30 left"]
