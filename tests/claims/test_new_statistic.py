"""A statistic takes one new file and one entry of the registry."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MODEL = """
param updates = 40
corpus text = generate("animals", language=english, items=20, shared=true)
layer input  = previous_word()
layer output = softmax(@words)
link input -> output
target output = next_word()
subjects (count=3)
train (on=text, updates=updates, test_every=20)
test t = predict(text)
result spread = sd(t.surprisal, position > 1, by=structure)
result wider  = sd(t.surprisal, over=[subjects, items])
expect reliable(sd(t.surprisal) - 1)  (control=[update=0])
"""
USE = """
import numpy as np, connlang
connlang.load("m.conn").train(out="run", backend="numpy", jobs=1)
connlang.load("m.conn", updates=80).train(out="run", extend=True, jobs=1)
run = connlang.open_run("run")
rows = run.tests["t"].query("update == 80 and position > 1")
by_pandas = rows.groupby(["structure", "subject"], observed=True).surprisal.std().groupby("structure").mean()
cells = run.results.query("result == 'spread'").set_index("structure").value
assert len(cells) == 2 and np.allclose(cells, by_pandas[cells.index])
wider = run.results.set_index("result").loc["wider"]
assert wider.low < wider.value < wider.high and wider.over == "subjects and items"
assert run.expectations[["status", "control"]].values.tolist() == [["met", "fails it"]]
assert run.plot("result").points
assert "spread" in run.report().read_text(encoding="utf-8")
"""


@pytest.mark.slow
def test_a_new_statistic_has_tables_intervals_controls_and_figures(here):
    for folder in ("connlang", "grammar", "corpora"):
        shutil.copytree(ROOT / folder, here / folder)
    shutil.copy(Path(__file__).with_name("sd.py"), here / "connlang/claims/statistics")
    registry = here / "connlang/claims/statistics/registry.py"
    text = registry.read_text("utf-8").replace("    mean.Mean,", "    mean.Mean,\n    sd.Sd,")
    registry.write_text(text.replace("    cor,", "    sd,\n    cor,"), "utf-8")
    (here / "m.conn").write_text(MODEL, encoding="utf-8")
    done = subprocess.run([sys.executable, "-c", USE], capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
