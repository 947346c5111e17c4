"""The options of each kind of `corpus`."""

from __future__ import annotations

from collections.abc import Mapping

from connlang.corpus.reading import READER, ReadOptions
from connlang.corpus.text_options import TextOptions
from connlang.model import option_types as t
from connlang.semantics import options as o
from connlang.semantics.expressions import Parameters
from connlang.semantics.options import Options, by_kind, option
from connlang.syntax.value_nodes import Expression, List, Literal, Name, Settings

_CORPORA = o.list_of(t.CORPUS, "names of corpora")


class SourceOptions(Options):
    """The options that every kind of corpus has."""

    replace: Mapping[Name, str] = option(
        o.settings(o.TEXT, '`[word="other", ...]`'), default="[]", doc="words to exchange", last=True
    )

    @property
    def used(self) -> tuple[Name, ...]:
        """The other corpora that it needs."""
        return ()


class Generate(SourceOptions, name="generate", doc="Draws items from a grammar.", positional=1):
    grammar: Literal = option(t.PATH, doc="the `.lang` file")
    language: tuple[Name, ...] | None = option(
        o.list_of(t.LANGUAGE, "a language or a list"), default=None, doc="a list gives minimal pairs"
    )
    items: str | int = option(o.keyword("all") | t.ITEMS, doc="how many messages, or `all`")
    messages: tuple[Name, ...] = option(
        o.list_of(o.name_of("a message"), "names of messages"), default="[]", doc="only these"
    )
    where: Expression | None = option(
        o.CONDITION, default=None, doc="a condition on roles, features, `kind` and `structure`"
    )
    unique: bool = option(o.BOOLEAN, default="false", doc="no item twice")
    each_structure: bool = option(
        o.BOOLEAN, default="false", doc="each message is said in each of its structures, as one `item`"
    )
    disjoint_from: tuple[Name, ...] = option(
        _CORPORA, default="[]", doc="corpora whose messages are kept out"
    )
    shared: bool = option(o.BOOLEAN, default="false", doc="all subjects get the same items")
    set: Mapping[Name, Expression] = option(
        o.settings(o.ANY, "`[NAME=value, ...]`"), default="[]", doc="settings for the grammar's parameters"
    )
    each: Mapping[Name, tuple[Expression, ...]] = option(
        o.settings(o.list_of(o.ANY, "a list of values"), "settings, such as `[cue=[0.2, 0.6]]`"),
        default="[]",
        doc="`items` are drawn for each of these values of a grammar's parameter, which becomes a column",
    )
    order: tuple[Name, ...] = option(
        o.list_of(o.name_of("a part"), "parts, such as `[subject, verb, object]`"),
        default="[]",
        doc="puts whichever of these tagged parts a rule has in this order, before any `move` or `swap`",
    )
    move: Mapping[Name, Name] = option(
        o.settings(o.name_of("a place"), "`[PART=place, ...]`"),
        default="[]",
        doc='reorders the language, as in `[verb=first]` or `[verb="before object"]`',
    )
    swap: tuple[Name, ...] = option(
        o.list_of(o.name_of("a part"), "two parts, such as `[subject, object]`"),
        default="[]",
        doc="two parts that then change places",
    )

    @property
    def used(self) -> tuple[Name, ...]:
        return self.disjoint_from


class _Scored(SourceOptions):
    """The options of a corpus whose items are written out, and which may name a grammar."""

    grammar: Literal | None = option(
        t.PATH, default=None, doc="a grammar by which output is scored", last=True
    )
    language: Name | tuple[Name, ...] | None = option(
        t.LANGUAGE | o.list_of(t.LANGUAGE, "a list"),
        default=None,
        doc="by default the grammar's first; with a list, each item's column `language` says which",
        last=True,
    )
    set: Mapping[Name, Expression] = option(
        o.settings(o.ANY, "`[NAME=value, ...]`"),
        default="[]",
        doc="settings for the grammar's parameters",
        last=True,
    )
    like: Name | None = option(
        t.CORPUS, default=None, doc="its text is cut into words, and folded, as that corpus's was", last=True
    )

    @property
    def used(self) -> tuple[Name, ...]:
        return (self.like,) if self.like else ()


class _InFile(_Scored):
    """A base that puts `file` ahead of the options of reading."""

    file: Literal = option(t.PATH, doc="a table, plain text or transcript")


class Read(ReadOptions, _InFile, name="read", doc="Reads items from a file.", positional=1):
    pass


class _TypedSentences(_Scored):
    """A base that puts `sentences` ahead of the options of text."""

    sentences: tuple[Literal, ...] = option(
        o.list_of(t.LOCATED_TEXT, "sentences in quotes"), doc="the sentences"
    )


class Sentences(
    TextOptions,
    _TypedSentences,
    name="sentences",
    doc="Sentences typed in place.",
    positional=1,
    repeated=True,
):
    pass


class TypedTable(
    TextOptions,
    _Scored,
    name="table",
    doc="A table typed in place: sentences and messages, or numeric patterns of one tick each.",
):
    columns: tuple[str, ...] = option(o.list_of(o.TEXT, "names in quotes"), doc="the header")
    rows: tuple[List, ...] = option(
        o.list_of(o.node(List, ""), "a list of rows, `[[...], [...]]`"), doc="the rows"
    )


class Mix(
    SourceOptions,
    name="mix",
    doc="Items of several corpora. The column `corpus` says where each came from.",
    positional=1,
):
    corpora: tuple[Name, ...] = option(_CORPORA, doc="the corpora")
    shares: tuple[float, ...] | None = option(
        o.list_of(o.SHARE, "shares that sum to 1"), default=None, doc="by default, all of each"
    )
    items: int | None = option(
        t.ITEMS, default=None, doc="how many; by default as many as the shares allow with no repeats"
    )
    order: str = option(
        o.keyword("shuffled", "fixed", "alternating"), default="shuffled", doc="how they are merged"
    )
    cue: bool = option(
        o.BOOLEAN, default="true", doc="if the languages differ, an event feature says which to speak"
    )

    @property
    def used(self) -> tuple[Name, ...]:
        return self.corpora


class HeldOut(
    SourceOptions, name="held_out", doc="The items that `read(hold_out=...)` kept apart.", positional=1
):
    corpus: Name = option(t.CORPUS, doc="the corpus that was read")

    @property
    def used(self) -> tuple[Name, ...]:
        return (self.corpus,)


def _read_join_columns(expression: Expression, parameters: Parameters) -> Mapping[Name, str]:
    held = parameters.resolve(expression)
    if isinstance(held, Settings):
        return o.settings(o.TEXT, "").read(expression, parameters)
    return {Name(held.span, name): name for name in o.list_of(o.TEXT, "").read(expression, parameters)}


class Join(
    SourceOptions,
    name="join",
    doc="A corpus that was read, with the columns of a table, such as reading times or norms.",
    positional=2,
):
    corpus: Name = option(t.CORPUS, doc="the text")
    file: Literal = option(t.PATH, doc="the table")
    on: Mapping[Name, str] = option(
        o.Type('columns in quotes, such as `["item", "position"]`', _read_join_columns),
        doc='the columns by which a row finds its partner; `[position="zone", ...]` if the names differ',
    )
    reader: str | None = option(
        READER, default=None, doc="the column of the readers, if each has their own rows"
    )
    word: str | None = option(
        o.TEXT, default=None, doc="the column of the words to check, if it is not `word`"
    )
    encoding: str | None = option(o.TEXT, default=None, doc="that of the table, if it is not UTF-8")
    sheet: str | None = option(o.TEXT, default=None, doc="the sheet of a workbook")

    @property
    def used(self) -> tuple[Name, ...]:
        return (self.corpus,)


class Monosyllables(
    SourceOptions,
    name="monosyllables",
    doc="The commonest English words of one syllable, with spelling and sound. It needs the extra `english`.",
    positional=1,
):
    words: int = option(t.ITEMS, default="3000", doc="how many")
    nonwords: int | None = option(
        t.ITEMS, default=None, doc="in their place, so many nonwords that are like them"
    )


class EnglishWords(
    SourceOptions,
    name="english_words",
    doc="The commonest English words, with frequency and neighbours. It needs the extra `english`.",
    positional=1,
):
    words: int = option(t.ITEMS, doc="how many")
    letters: int | None = option(t.WORDS, default=None, doc="only words of this length")


Written = Read | Sentences | TypedTable
SOURCES = by_kind(Generate, Read, Sentences, TypedTable, Mix, HeldOut, Join, Monosyllables, EnglishWords)
