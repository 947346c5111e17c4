"""Times the language server by the clock, through the protocol, on the largest studies and their grammars.

    python benchmarks/editor.py

The files are copies, as a student's would be, and both the model and its grammar are open. Where there are
many keystrokes or questions, the median is given, and then the slowest.
"""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.editor.client import Editor  # noqa: E402
from tests.editor.support import saying  # noqa: E402

STUDIES = ("chang2009", "chang2002")
REPEATS = 10

# A line that is typed letter by letter, and one whose mistake only the complete check finds.
TYPED = {".conn": "layer spare = tanh(hidden_size, bais=1)", ".lang": "class spare = a b (category=noun"}
LAST_FOUND = {
    ".conn": ("expect mean({test}.absent_{n}) > 0", "absent_{n}"),
    ".lang": ('Absent_{n} -> "word"', "Absent_{n}"),
}


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Typist:
    """A server with a study and its grammar open."""

    def __init__(self, study: str, folder: Path) -> None:
        originals = [ROOT / "models" / "studies" / f"{study}.conn", ROOT / "corpora" / f"{study}.lang"]
        paths = {each.suffix: Path(shutil.copy(each, folder)) for each in originals}
        self.uris = {suffix: path.as_uri() for suffix, path in paths.items()}
        self.texts = {suffix: path.read_text(encoding="utf-8") for suffix, path in paths.items()}
        self.test = self.texts[".conn"].partition("\ntest ")[2].split()[0]
        self.count, start = 0, time.perf_counter()
        self.editor = Editor(folder)
        self.start = time.perf_counter() - start

    def keystroke(self, suffix: str, line: str) -> float:
        """Seconds until there are marks for the text with this last line."""
        start = time.perf_counter()
        self.editor.type(self.uris[suffix], self.texts[suffix] + line)
        self.editor.marks(self.uris[suffix])
        return time.perf_counter() - start

    def complete_check(self, suffix: str) -> tuple[float, float]:
        """Seconds until the first marks, and until those of the complete check."""
        self.count += 1
        line, words = (each.format(test=self.test, n=self.count) for each in LAST_FOUND[suffix])
        first = self.keystroke(suffix, line)
        return first, first + timed(lambda: self.editor.marks(self.uris[suffix], saying(words)))

    def questions(self, suffix: str) -> list[float]:
        """Each follows a keystroke, and is asked at a time of its own while the checks run."""
        uri, text, line = self.uris[suffix], self.texts[suffix], TYPED[suffix]
        times = []
        for number, question in enumerate(["completion", "hover", "definition"] * REPEATS):
            self.editor.type(uri, text + line + " " * number)
            time.sleep(0.01 * number)
            times.append(
                timed(lambda q=question: self.editor.ask(q, uri, text.count("\n"), line.index("(") + 2))
            )
        return times

    def rows(self, suffix: str) -> dict[str, list[float]]:
        line = TYPED[suffix]
        return {
            "Marks after a keystroke": [self.keystroke(suffix, line[: n + 1]) for n in range(len(line))],
            "Completion, hover or definition": self.questions(suffix),
            "The complete check after a keystroke": [self.complete_check(suffix)[1] for _ in range(REPEATS)],
        }


def measure(study: str) -> dict[str, dict[str, list[float]]]:
    with tempfile.TemporaryDirectory() as folder:
        typist = Typist(study, Path(folder).resolve())
        columns = {}
        for suffix in (".lang", ".conn"):
            first, complete = typist.complete_check(suffix)
            columns[suffix] = {
                "The server's start": [typist.start],
                "Marks on opening": [first],
                "The complete check on opening": [complete],
            }
        for suffix in (".conn", ".lang"):
            columns[suffix] |= typist.rows(suffix)
        assert typist.editor.stop() == (0, [])
    return {study + suffix: columns[suffix] for suffix in (".conn", ".lang")}


def cell(times: list[float]) -> str:
    return f"{statistics.median(times):.2f}" + (f" ({max(times):.2f})" if len(times) > 1 else "")


def main() -> None:
    columns = {name: column for study in STUDIES for name, column in measure(study).items()}
    print("| Seconds |", " | ".join(f"`{name}`" for name in columns), "|")
    print("|---|" + "---:|" * len(columns))
    for row in next(iter(columns.values())):
        print(f"| {row} |", " | ".join(cell(each[row]) for each in columns.values()), "|")


if __name__ == "__main__":
    main()
