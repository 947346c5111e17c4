"""Times whole commands on finished runs, beside the training that made them: adding a test, and a report.

    python benchmarks/finished_runs.py

Times are by the clock, so the machine must have nothing else to do. It takes about four minutes.
"""

import shutil
import statistics
import tempfile
from pathlib import Path

from subjects import measured

STUDY = Path(__file__).resolve().parents[1] / "models" / "studies" / "fitz2019.conn"
NEW_TEST = "\ntest added = predict(fillers, message=false, at=end)\n"
SWEEP = (
    "--sweep=hidden_size=10,12,14,16,18,20,22,24,26,28",
    "--sweep=updates=3100,3200,3300,3400,3500,3600,3700,3800,3900,4000",
)
REPEATS = 5


def adding_a_test(folder):
    trained, model = folder / "trained", folder / STUDY.name
    training, times = measured("train", "fitz2019", f"--out={trained}")[0], []
    model.write_text(STUDY.read_text(encoding="utf-8") + NEW_TEST, encoding="utf-8")
    for number in range(REPEATS):
        copy = shutil.copytree(trained, folder / f"copy-{number}")
        times.append(measured("train", str(model), "--extend", f"--out={copy}")[0])
        assert (copy / "tests" / "added.csv").exists()
    return training, times


def reporting(folder):
    training = measured("train", "dualpath", "--subjects=2", *SWEEP, f"--out={folder}")[0]
    return training, [measured("report", str(folder))[0] for _ in range(REPEATS)]


def main():
    print("| Command | Seconds | Training | Ratio |\n|---|---:|---:|---:|")
    for what, measure in {
        "A test added to `fitz2019`": adding_a_test,
        "A report on 100 settings": reporting,
    }.items():
        with tempfile.TemporaryDirectory() as folder:
            training, times = measure(Path(folder))
        median, spread = statistics.median(times), f"{min(times):.1f} to {max(times):.1f}"
        print(f"| {what} | {median:.1f} ({spread}) | {training:.1f} | {median / training:.2f} |")


if __name__ == "__main__":
    main()
