"""What a command leaves unloaded, and lets go of."""

import gc
import subprocess
import sys
import weakref

import connlang
from connlang.training.subject import Subject
from tests.support import SRN

IMPORTED = """
import sys
from connlang.cli.main import application
application(["compile", "dualpath"], standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""


def test_compile_imports_none_of_the_slow_libraries():
    done = subprocess.run([sys.executable, "-c", IMPORTED], capture_output=True, text=True, check=True)
    imported = set(done.stderr.split())
    assert "numpy" in imported
    assert not imported & {"scipy", "pandas", "matplotlib", "llvmlite", "dask"}


def test_a_subject_is_freed_before_the_next_begins_though_the_collector_never_runs(monkeypatch):
    made, alive, make = [], [], Subject.__init__

    def counting(self, *arguments, **options):
        alive.append(sum(each() is not None for each in made))
        made.append(weakref.ref(self))
        make(self, *arguments, **options)

    monkeypatch.setattr(Subject, "__init__", counting)
    model = connlang.loads(SRN + "train (on=heard, updates=4, rate=rate)\ntest t = predict(heard)")
    gc.disable()
    try:
        model.train(subjects=3, backend="numpy", jobs=1)
    finally:
        gc.enable()
    assert alive[:3] == [0, 0, 0]
