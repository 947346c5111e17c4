"""The test procedures: each one's options, its checks and the columns of its table.

To add one, write its record here and list it in `PROCEDURES`. Then write its `Procedure` under
`evaluation/procedures/` and list that in `evaluation/procedures/registry.py`.
"""

from __future__ import annotations

from dataclasses import replace

from connlang.base import limits
from connlang.base.errors import Mistake
from connlang.model import option_types as t
from connlang.model.data.corpus_language import CorpusLanguage
from connlang.model.data.sources import CorpusSource
from connlang.model.protocol.columns import Columns, Role, roles
from connlang.model.protocol.tests import ItemTestOptions, Test, TestChecker, TestOptions, scored_losses
from connlang.semantics import options as o
from connlang.semantics.options import Options, by_kind, option
from connlang.syntax.value_nodes import Name, SetName

COMPONENTS = 3  # principal components in a cluster table

_WORDS: Columns = {
    **{"item": "condition", "sentence": "text", "position": "number"},
    **roles("text", "previous word class"),
    **{"critical": "number", "predicted": "text"},
    **roles("measure", "correct probability"),
    **roles("loss", "surprisal entropy loss squared_error"),
}
_AGAINST_GRAMMAR: Columns = {"divergence": "loss", "cosine": "measure", "city_block": "loss", "gpe": "loss"}
_OF_STRETCHES: Columns = roles("number", "length tokens unknown")
_ONLY_OF_WORDS = ("previous", "class", "predicted")
_NOT_OF_SENTENCES = ("position", "word", "critical", "entropy")
_YOUNGER = ("gpe", "region", "length", "tokens")
_PATTERNS: Columns = {
    **{"item": "condition", "layer": "text", "unit": "text", "output": "number", "target": "number"},
    **{"correct": "measure", "loss": "loss"},
}
_PRODUCTIONS: Columns = {
    "item": "condition",
    **roles("text", "message event sentence produced"),
    **roles("measure", "exact grammatical meaning words_correct"),
    **roles("text", "produced_structure mistake"),
}
_CLUSTERS: Columns = {
    **{"word": "text", "class": "text", "count": "number", "group": "number", "purity": "measure"},
    **{"nearest": "text", **{f"pc{number + 1}": "number" for number in range(COMPONENTS)}},
}


class LayerRecord(Options):
    """A record of something about one layer."""

    layer: Name = option(t.RECORDABLE, doc="the layer, or `L.cell` for the cells of an LSTM")


class Activation(
    LayerRecord, name="activation", doc="The layer's value: a column for each unit.", positional=1
):
    pass


class Error(
    LayerRecord,
    name="error",
    doc="The summed absolute derivative of the loss by the layer's net input.",
    positional=1,
):
    pass


class Mass(Options, name="mass", doc="The summed probability of some words.", positional=1):
    words: SetName = option(t.SET, doc="the set")


class Ngram(
    Options,
    name="ngram",
    doc="The word's surprisal in bits under a Kneser-Ney model of the subject's training corpora.",
    positional=1,
):
    n: int = option(o.whole_number(1, 8), doc="1 is plain frequency, 2 a bigram model, and so on")


class Predict(
    ItemTestOptions,
    name="predict",
    doc="The network hears each item: a row for each word, or for each pattern and unit.",
    positional=1,
):
    message: bool | None = option(
        o.BOOLEAN, default=None, doc="whether it is given the message; required if it can take one"
    )
    record: tuple[Options, ...] = option(
        o.list_of(
            o.record_of(Activation, Error, Mass, Ngram),
            "a list of `activation(L)`, `error(L)`, `mass(@set)` and `ngram(n)`",
        ),
        default="[]",
        doc="more columns",
    )
    rate: float | None = option(
        o.NOT_NEGATIVE, default=None, doc="adaptation: it learns from each item before the next"
    )
    producing: bool = option(o.BOOLEAN, default="false", doc="it hears its own words")
    threshold: float | None = option(
        o.NUMBER, default=None, doc="a word whose unit is weaker is not `predicted`, nor `correct`"
    )
    against: Name | None = option(
        t.LANGUAGE, default=None, doc="whose true distribution to compare with; `none` saves the time"
    )
    per: str = option(o.keyword("word", "region", "sentence"), default="word", doc="what has a row")

    @property
    def ngrams(self) -> dict[str, int]:
        """Each n, by the name of its column."""
        return {f"ngram({each.n})": each.n for each in self.record if isinstance(each, Ngram)}

    @property
    def layers(self) -> tuple[Name, ...]:
        return tuple(each.layer for each in self.record if isinstance(each, LayerRecord))

    @property
    def stated_message(self) -> bool | None:
        return self.message

    def recorded(self, kind: type[LayerRecord]) -> tuple[str, ...]:
        """The layers of `Activation` or `Error`."""
        return tuple(dict.fromkeys(each.layer.name for each in self.record if isinstance(each, kind)))

    def check(self, test: Test, checker: TestChecker) -> Test:
        network, masses = checker.network, {}
        if self.message is None and network.takes_messages:
            hint = "add `message=true` or `message=false`; the message gives the next word away"
            raise Mistake("say whether the network is given the message", self.span, hint)
        if self.producing:
            checker.require_output(self.span_of("producing"), "to hear")
        if self.threshold is not None:
            checker.require_output(self.span_of("threshold"), "to hold to a threshold")
        if self.rate is not None and self.after:
            raise Mistake("a test either adapts or is primed, not both", self.span_of("rate"))
        if network.output is None and (network.hears_words or not scored_losses(network)):
            raise Mistake("this network has nothing to predict", self.span, "give a layer a `target`")
        columns = dict(_WORDS if network.output else _PATTERNS)
        if checker.vocabulary.unknown:
            columns["unknown"] = "number"
        if network.output and test.corpus.languages and str(self.against) != "none":
            columns |= _AGAINST_GRAMMAR
        for record in self.record:
            if isinstance(record, Activation):
                columns |= checker.unit_columns(record.layer)
            elif isinstance(record, Error):
                columns[f"error({checker.recordable(record.layer)})"] = "loss"
            elif isinstance(record, Mass):
                checker.require_output(record.span_of("words"), "to sum over")
                masses[f"mass({record.words})"] = checker.vocabulary.word_numbers(record.words)
            elif isinstance(record, Ngram):
                checker.require_output(record.span, "to set against an n-gram model")
                if not checker.is_trained:
                    raise Mistake(
                        "an n-gram model counts the training corpus, but there is none", record.span
                    )
        columns |= dict.fromkeys(masses, "measure")
        columns |= dict.fromkeys(self.ngrams, "loss")
        if self.per != "word":
            checker.require_output(self.span_of("per"), "to sum over")
        has_regions = network.output and test.corpus.region_columns is not None and self.per != "sentence"
        if self.per == "region" and not has_regions:
            hint = 'read it with `format=words` or `regions="|"`, or give its grammar `regions=[...]`'
            raise Mistake(f"`{test.corpus.name}` has no regions", self.span_of("per"), hint)
        return replace(
            test,
            columns=checker.yielding(self._of_rows(columns, bool(has_regions)), _YOUNGER, test.corpus),
            masses=masses,
            against=_against(test.corpus, self.against),
            of_regions={name: name for name in test.corpus.region_columns or () if has_regions},
        )

    def _of_rows(self, of_words: Columns, has_regions: bool) -> Columns:
        """The columns, for what has a row."""
        columns: dict[str, Role] = {}
        for name, role in of_words.items():
            if name == "word" and has_regions:
                columns["region"] = "condition"
            columns[name] = role
        if self.per == "word":
            return columns
        if self.per == "sentence" and (
            first := next((r for r in self.record if isinstance(r, Activation | Mass)), None)
        ):
            raise Mistake(f"a whole sentence has no one `{first.kind}`", first.span, "use `per=word`")
        lost = _ONLY_OF_WORDS + (_NOT_OF_SENTENCES if self.per == "sentence" else ())
        return {name: role for name, role in columns.items() if name not in lost} | dict(_OF_STRETCHES)


def _against(corpus: CorpusSource, language: Name | None) -> CorpusLanguage | None:
    if language is None or language.name == "none":
        return None
    if not corpus.languages:
        raise Mistake(f"`{corpus.name}` has no grammar", language.span, 'give it `grammar="..."`')
    own = corpus.languages[0]
    return replace(own, language=own.grammar.language(language.name, language.span))


class Produce(
    ItemTestOptions, name="produce", doc="The network says each message: a row for each.", positional=1
):
    choose: str = option(
        o.keyword("best", "sample"), default="best", doc="the most active word, or one drawn"
    )
    threshold: float | None = option(
        o.NUMBER, default=None, doc="a word whose unit is weaker counts as no word"
    )
    limit: int = option(t.WORDS, default="100", doc="the most words, if no end marker comes")
    forgive: tuple[SetName, ...] = option(
        o.list_of(t.SET, "a list of sets"),
        default="[]",
        doc="in `meaning`, any word of a set may stand for another of it",
    )

    hears_items = False

    def check(self, test: Test, checker: TestChecker) -> Test:
        checker.require_output(self.span_of("corpus"), "to speak with")
        unscored = (
            () if test.corpus.languages else ("grammatical", "meaning", "produced_structure", "mistake")
        )
        if unscored and self.forgive:
            message = f"`forgive` is for `meaning`, but `{test.corpus.name}` has no grammar to judge that"
            raise Mistake(message, self.span_of("forgive"), 'give it `grammar="..."`')
        masses = {each.name: checker.vocabulary.word_numbers(each) for each in self.forgive}
        columns = {name: role for name, role in _PRODUCTIONS.items() if name not in unscored}
        return replace(test, columns=columns, masses=masses)


class Cluster(
    TestOptions,
    name="cluster",
    doc="Clusters a layer's mean activations by the word just heard: a row for each word.",
    positional=1,
):
    layer: Name = option(t.RECORDABLE, doc="the layer, or `L.cell` for the cells of an LSTM")
    groups: int = option(
        o.whole_number(1, limits.LAYER_UNITS), default="2", doc="how many groups the tree is cut into"
    )
    classes: tuple[SetName, ...] | None = option(
        o.list_of(t.SET, "a list of sets"), default=None, doc="only their words; by default categories"
    )
    linkage: str = option(
        o.keyword("average", "complete", "single", "ward"), default="average", doc="on Euclidean distance"
    )
    message: bool = option(o.BOOLEAN, default="false", doc="whether the network is given the message")

    @property
    def layers(self) -> tuple[Name, ...]:
        return (self.layer,)

    @property
    def stated_message(self) -> bool | None:
        return self.message

    def check(self, test: Test, checker: TestChecker) -> Test:
        if not checker.network.hears_words:
            raise Mistake("this network hears no words to cluster", self.span)
        masses = {each.name: checker.vocabulary.word_numbers(each) for each in self.classes or ()}
        return replace(test, columns={**_CLUSTERS, **checker.unit_columns(self.layer)}, masses=masses)


PROCEDURES = by_kind(Predict, Produce, Cluster)
