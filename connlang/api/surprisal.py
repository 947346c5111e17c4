"""A pretrained model's surprisal for some stimuli, for `connlang.surprisal` and `connlang surprisal`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

from connlang.api.calls import check_progress, check_switch, check_type, checked
from connlang.api.common import PathLike, frame_of, path_text
from connlang.api.reading import bound_options, file_of, read_options
from connlang.base.errors import Diagnostic, Mistake, suggest, warn
from connlang.baselines.pretrained import STORIES, Pretrained, PretrainedModel, scoring_reported
from connlang.corpus.reading import read_corpus
from connlang.corpus.tables.numeric_columns import with_numbers
from connlang.corpus.tokenising import Tokeniser
from connlang.procedures.stimuli import surprisal_table
from connlang.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

    from connlang.api.grammar import Corpus

USUAL_MODEL = "openai-community/gpt2"
PER = ("word", "region", "sentence")


@checked
def surprisal(
    stimuli: PathLike | Corpus | pd.DataFrame | Iterable[str],
    model: PathLike = USUAL_MODEL,
    *,
    per: str | None = None,
    context: str = "sentence",
    start: bool = True,
    corrected: bool = True,
    space: bool = False,
    revision: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    **reading: str | Sequence[str] | float,
) -> pd.DataFrame:
    """The stimuli with a pretrained model's surprisal in bits, for each word, region or sentence.

    They are a file, a list of sentences, a `Corpus`, or a DataFrame with the columns of a file. The options
    are those of `pretrained` and of `read`. `progress` is told how many tokens are done, of how many. The
    frame's `attrs["conventions"]` says how the numbers were made.
    """
    switches = {"start": start, "corrected": corrected, "space": space}
    for name, value in switches.items():
        check_switch(name, value)
    check_type("per", per, str | None, '"region"')
    check_progress(progress)
    options = {"model": path_text(model), "context": context, "revision": revision}
    with scoring_reported(lambda _, done, total: progress(done, total)) if progress else nullcontext():
        table, conventions = scored(
            stimuli, options | {name: bool(each) for name, each in switches.items()}, per, reading
        )
    frame = frame_of(table).astype({list(table)[-1]: float})
    frame.attrs["conventions"] = conventions
    return frame


def scored(
    stimuli: object, options: Mapping[str, object], per: str | None, reading: Mapping[str, object]
) -> tuple[Table, str]:
    """Returns the table of surprisals, and a sentence that names the model and its conventions."""
    if per not in (None, *PER):
        raise Mistake(f"`per` cannot be `{per}`", hint=suggest(str(per), PER))
    model = bound_options(Pretrained, options)
    has_word_rows = any(reading.get(name) for name in ("item", "word", "reader")) and not reading.get(
        "format"
    )
    implied = {"format": "words"} if has_word_rows else {}
    as_read = read_options({**reading, **implied})
    corpus = with_numbers(
        read_corpus(file_of(stimuli, "stimuli", as_read), as_read, like=Tokeniser(prose=True))
    )
    if model.context == "item" and len(model.passages(corpus.items)) == len(corpus.items) > 1:
        warn([Diagnostic("no item has several sentences, so each is scored alone", None, STORIES, "warning")])
    warn([*corpus.warnings, *model.warnings(corpus.items)])
    baseline = PretrainedModel(model)
    table = surprisal_table(corpus, baseline, per)
    assert baseline.scores is not None
    return table, f"Surprisal is {model.account(baseline.scores.revision)}"
