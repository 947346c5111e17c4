"""Times drawing, scoring and predicting on one core; prints the tables of docs/lang.md.

    python benchmarks/corpora.py

Each time is the least CPU time of three runs. The exit status is 1 if any output was scored wrongly.
"""

import sys
import time
import tracemalloc
from collections.abc import Callable

from connlang.base import resources
from connlang.base.files import Files
from connlang.base.seeds import Seed
from connlang.corpus.items import Item
from connlang.language import CheckedGrammar, CorpusRequest, draw, load_grammar
from connlang.language.load import _parsed

PAIRS = 50_000
OUTPUTS = 1_000
LARGE = """
feature number = sg*3 pl (bind=[pl])
class male   = {0} (gender=m, category=noun)
class female = {1} (gender=f, category=noun)
class verb   = {2}
class noun   = @male @female
phrase Noun  = @noun(number)
message event = (ACTION=@verb, AGENT=Noun, PATIENT=Noun) {3}
Sentence -> NP(AGENT) ACTION Ending(AGENT.number) NP(PATIENT)
NP(x) -> Article(x.gender, x.number) x
Article(m, sg) -> "le"
Article(f, sg) -> "la"
Article(_, pl) -> "les"
Ending(sg) -> nothing
Ending(pl) -> "-nt"
"""


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
        del result
    return min(times)


def megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def bundled(name: str) -> CheckedGrammar:
    _parsed.cache_clear()  # so that each check includes the parsing
    files = Files()
    return load_grammar(files.open(name, ".lang"), files)


def large(words: int, where: str) -> CheckedGrammar:
    _parsed.cache_clear()
    sizes = {"m": words * 2 // 5, "f": words * 2 // 5, "v": words // 5}
    classes = (" ".join(f"{stem}{n}*{1 / n:.6f}" for n in range(1, size + 1)) for stem, size in sizes.items())
    files = Files()
    return load_grammar(files.typed("large.lang", LARGE.format(*classes, where)), files)


def items(grammar: CheckedGrammar, count: int) -> tuple[Item, ...]:
    return draw(grammar, CorpusRequest((grammar.language(),), count), Seed(1)).items


def first_use(
    load: Callable[[], CheckedGrammar], work: Callable[[CheckedGrammar, tuple[Item, ...]], object]
) -> float:
    """On a grammar that has remembered nothing yet."""
    fresh = [(grammar := load(), items(grammar, OUTPUTS)) for _ in range(3)]
    del grammar
    return seconds(lambda: work(*fresh.pop()))


def score(grammar: CheckedGrammar, drawn: tuple[Item, ...]) -> None:
    """Half of the outputs are right, and half are another item's sentence."""
    language = grammar.language()
    for index, item in enumerate(drawn):
        found = language.score(item, drawn[index - index % 2].words)
        if not found.grammatical or (found.meaning is False and index % 2 == 0):
            sys.exit(f"scored wrongly: {item}")


def predict(grammar: CheckedGrammar, drawn: tuple[Item, ...]) -> None:
    for item in drawn:
        grammar.language().next_words(item.words)


def row(title: str, load: Callable[[], CheckedGrammar]) -> None:
    grammar = load()
    times = [seconds(load), seconds(lambda: items(grammar, PAIRS))]
    times += [first_use(load, work) for work in (score, predict)]
    print(f"| {title} | {' | '.join(f'{each:.2f}' for each in times)} |", flush=True)


def main() -> None:
    print(
        f"| Grammar | Check | Draw {PAIRS:,} | Score {OUTPUTS:,} | Next words of {OUTPUTS:,} |\n"
        "|---|---|---|---|---|"
    )
    for name in resources.bundled("corpora"):
        if name.endswith(".lang"):
            row(f"`{name.removesuffix('.lang')}`", lambda name=name: bundled(name))
    for where in ("", "(where=AGENT != PATIENT)"):
        for words in (500, 5_000):
            row(f"{words:,} words{', roles that differ' * bool(where)}", lambda w=words, c=where: large(w, c))
    grammar = bundled("fitz2019")
    print("\n| `fitz2019` pairs | Seconds | Megabytes |\n|---|---|---|")
    for count in (PAIRS, 10 * PAIRS):
        work = lambda count=count: items(grammar, count)  # noqa: E731
        print(f"| {count:,} | {seconds(work):.2f} | {megabytes(work):.0f} |")


if __name__ == "__main__":
    main()
