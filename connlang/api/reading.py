"""Items and the options of `read`, as they come from Python or the command line."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from connlang.api.calls import WrongCall, wrong_type
from connlang.api.common import as_path
from connlang.api.grammar import Corpus
from connlang.base.errors import Mistake, Source, Span, suggest
from connlang.base.files import File, Files
from connlang.corpus.reading import ReadOptions
from connlang.corpus.tables.delimited import heading_key
from connlang.semantics.expressions import Parameters
from connlang.semantics.options import Options, bind_options
from connlang.syntax.value_nodes import Argument, Expression, List, Literal

if TYPE_CHECKING:
    import pandas as pd

# These say which words and items are kept, and that is for a trained network to settle.
_SETTLED = ("case", "vocabulary", "unknown", "hold_out")
_TAKEN = [option.name for option in ReadOptions.signature.options if option.name not in _SETTLED]
_SPAN = Span(Source("argument", ""), 1)
_Record = TypeVar("_Record", bound=Options)


def read_options(given: Mapping[str, object]) -> ReadOptions:
    """Returns the options, checked. None, or an empty tuple, is an option that is not given."""
    for name in given:
        if name not in _TAKEN:
            raise WrongCall(f"there is no option `{name}`", hint=suggest(name, _TAKEN))
    return bound_options(ReadOptions, given)


def bound_options(record: type[_Record], given: Mapping[str, object]) -> _Record:
    """Returns those options of any kind, checked. They stand in no file, so they have no place."""
    stated = {name: value for name, value in given.items() if value is not None and value != ()}
    arguments = [Argument(_SPAN, name, _expression(name, value)) for name, value in stated.items()]
    try:
        options = bind_options(record, arguments, Parameters({}), _SPAN)
    except Mistake as mistake:
        raise mistake.at(None) from None
    return replace(options, span=None, given={})


def _expression(name: str, value: object) -> Expression:
    if isinstance(value, list | tuple):
        return List(_SPAN, tuple(_expression(name, each) for each in value))
    if not isinstance(value, str | int | float):
        raise wrong_type(name, value, '"text in quotes"')
    return Literal(_SPAN, value)


def file_of(corpus: object, argument: str, options: ReadOptions) -> File:
    """Returns the file of that name, or else a table that holds the items in memory."""
    if isinstance(corpus, str | os.PathLike):
        return Files().open(str(as_path(corpus)))
    import pandas as pd

    table = corpus.frame if isinstance(corpus, Corpus) else corpus
    if isinstance(table, Iterable) and not isinstance(table, pd.DataFrame | Mapping):
        sentences = list(table)
        if all(isinstance(each, str) for each in sentences):
            table = pd.DataFrame({"sentence": sentences})
    if not isinstance(table, pd.DataFrame):
        raise wrong_type(argument, corpus, '"stimuli.csv" or ["the cat eats ."]')
    if options.format == "words":
        _refuse_lost_words(table, options.word or "word")
    return Files().typed("items.tsv", table.to_csv(sep="\t", index=False))


def _refuse_lost_words(table: pd.DataFrame, heading: str) -> None:
    """Raises a mistake if a word is NaN, which could be an empty region or a word that pandas has lost."""
    for column in (each for each in table.columns if heading_key(str(each)) == heading_key(heading)):
        if len(lost := table.index[table[[column]].isna().any(axis="columns")]):
            hint = (
                "pandas takes words such as `None` and `null` for missing, unless it reads with "
                'keep_default_na=False; if a region is meant to be empty, use fillna("")'
            )
            raise Mistake(f"`{column}` is missing in the DataFrame's row {lost[0]}", hint=hint)
