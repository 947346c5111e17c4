"""`cluster`: groups words by the mean state that hearing them puts a layer in (Elman 1990)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import ClassVar

import numpy as np

from connlang.base import limits
from connlang.base.errors import Diagnostic, Mistake, counted, listing
from connlang.base.same_bits import highest
from connlang.base.seeds import Seed
from connlang.corpus.items import Item
from connlang.ir.arrays import Flags, Indices, Reals
from connlang.model import option_types as t
from connlang.model.data import fields
from connlang.model.data.sources import CorpusSource
from connlang.model.network.graph import LayerGraph
from connlang.procedures.answers import Answers
from connlang.procedures.checking import Test, TestChecker, TestOptions
from connlang.procedures.common_columns import (
    CLASS,
    WORD,
)
from connlang.procedures.procedure import DIVERGED, Procedure
from connlang.procedures.records import Activation
from connlang.procedures.states import have_diverged
from connlang.procedures.test_network import TestNetwork, in_parts, ticks_of
from connlang.semantics import options as o
from connlang.semantics.options import option
from connlang.syntax.value_nodes import Name, SetName
from connlang.tables.column import Column
from connlang.tables.table import Coded, Table, emptied
from connlang.training.subject import Subject

_TIED = 1e-7  # lengths that differ by a smaller share count as equal

COMPONENTS = 3  # principal components in a cluster table

_CLUSTERS = (
    WORD,
    CLASS,
    Column("count", "number", "How often the word is heard.", is_of_items=True),
    Column("group", "number", "The number of the word's cluster."),
    Column(
        "purity",
        "measure",
        "How far the words of a cluster are of one class. 1 is wholly.",
        unit="share",
        prominence=1,
    ),
    Column("nearest", "text", "The word whose mean state is nearest.", spelling="units"),
    *(
        Column(f"pc{n}", "number", f"The word's score on principal component {n}.")
        for n in range(1, COMPONENTS + 1)
    ),
)


class Cluster(
    TestOptions,
    name="cluster",
    doc="Clusters a layer's mean activations by the word just heard: a row for each word.",
    positional=1,
):
    catalogue: ClassVar = {"a row for each word heard": (*_CLUSTERS, Activation.column)}

    layer: Name = option(t.RECORDABLE, doc="the layer, or a value inside it such as `L.cell`")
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

    def procedure(self, test: Test, subject: Subject) -> Clustering:
        return Clustering(test, subject)

    def columns(self, corpus: CorpusSource, checker: TestChecker) -> Sequence[Column]:
        if not checker.network.hears_words:
            raise Mistake("this network hears no words to cluster", self.span)
        for each in self.classes or ():
            checker.vocabulary.word_numbers(each)
        checker.recordable(self.layer)
        classes = CLASS.but(values=checker.class_names(corpus))
        columns = [classes if each is CLASS else each for each in _CLUSTERS]
        return columns + self.unit_columns(checker.network.graph)

    def answers(self, test: Test) -> Answers:
        return Answers(("group", "nearest"))

    def unit_columns(self, graph: LayerGraph) -> list[Column]:
        record = Activation(layer=self.layer)
        return record.columns(record.column_name, graph)


class Clustering(Procedure[tuple[Reals, Indices]]):
    """The procedure of `cluster`. A part has each word's count, and its sum of the layer's values."""

    options: Cluster

    def __init__(self, test: Test, subject: Subject) -> None:
        super().__init__(test, subject)
        stages, every = subject.simulation.stages, np.arange(len(self.dataset))
        self._behind = self.network.graph.words_behind(self.options.layer.name)
        _, heard = self._just_heard(every, bool(stages) and stages[-1].continuous)
        self._heard = self.classes().keys() & np.unique(heard).tolist()
        if not 2 <= (count := len(self._heard)) <= limits.CLUSTERED_WORDS:
            message = f"clustering takes 2 to {limits.CLUSTERED_WORDS:,} words, but here it has {count:,}"
            raise Mistake(message, self.options.span)

    def _just_heard(self, items: Indices, is_stream: bool) -> tuple[Flags, Indices]:
        """Returns the items' ticks at which a word has just reached the layer, and those words."""
        owner, position = ticks_of(self.dataset, items)
        token = self.dataset.tick_starts[items][owner] + position
        follows = (token if is_stream else position) >= self._behind
        return follows, self.dataset.fields[fields.WORD].indices[token[follows] - self._behind]

    def warnings(self) -> list[Diagnostic]:
        found, count, labels = [], len(self._heard), self.vocabulary.units.words
        if self.options.groups > count:
            message = f"only {count:,} words are heard, so there are {count:,} groups of one word each"
            found.append(Diagnostic(message, self.options.span_of("groups"), "lower `groups`", "warning"))
        asked_for = self.classes() if self.options.classes else {}
        foreign = self._replacements_elsewhere()
        if unheard := [
            labels[n] for n in sorted(asked_for) if n not in self._heard and labels[n] not in foreign
        ]:
            message = (
                f"the clusters leave out {counted(len(unheard), 'word')} of these classes: {listing(unheard)}"
            )
            hint = f"a word takes part only if another follows it in `{self.test.corpus.name}`"
            found.append(Diagnostic(message, self.options.span_of("classes"), hint, "warning"))
        return found

    def _replacements_elsewhere(self) -> set[str]:
        """Returns the words that are in a class only since another corpus has them for its members."""
        corpora = self.subject.simulation.corpora.values()
        put_in = {
            word
            for each in corpora
            for corpus_language in each.languages
            for word in corpus_language.exchanged.values()
        }
        return put_in.difference(self.test.corpus.inventories.words)

    @property
    def row_items(self) -> Sequence[Item]:
        return [Item((word,), columns={"item": word}) for word in self.vocabulary.units.words]

    def cells(self, items: Indices) -> int:
        return self.network.words * len(self.test.columns)

    @np.errstate(all="ignore")
    def present(self, test_network: TestNetwork, items: Indices, seed: Seed) -> list[tuple[Reals, Indices]]:
        layer, words = self.network.graph.recordable[self.options.layer.name], self.network.words
        sums, counts = np.zeros((words, layer.size)), np.zeros(words, np.int64)
        for part in in_parts(
            items, self.dataset.lengths(items), layer.size + test_network.executor.graph.draws
        ):
            seen = test_network.observe(self.dataset, part, (layer.name,), message=self.options.message)
            follows, heard = self._just_heard(part, test_network.continuous)
            states = seen.activations[layer.name][follows].astype(np.float64)
            for unit in range(layer.size):  # `at` is many times faster on one axis than on two
                np.add.at(sums[:, unit], heard, states[:, unit])
            counts += np.bincount(heard, minlength=words)
        return [(sums, counts)]

    def classes(self) -> dict[int, str | None]:
        """Returns the class of each word that takes part."""
        if sets := self.options.classes:
            return {word: each.name for each in reversed(sets) for word in self.vocabulary.word_numbers(each)}
        corpus_language = next(iter(self.test.corpus.languages), None)
        return {
            n: corpus_language.category_of(word) if corpus_language else None
            for n, word in enumerate(self.vocabulary.units.words)
        }

    def table(self, parts: Sequence[tuple[Reals, Indices]], items: Indices) -> tuple[Table, Indices]:
        from scipy.cluster import hierarchy
        from scipy.spatial import distance

        (sums, counts), classes = parts[0], self.classes()
        words = np.array([word for word in sorted(classes) if counts[word]], np.int64)
        means, names = sums[words] / counts[words, None], [classes[word] for word in words]
        # Every word's group and components depend on all the others, so one lost word spoils them all.
        diverged = np.full(len(words), have_diverged(means))
        self.notice(DIVERGED, diverged)
        points = np.zeros_like(means) if diverged.any() else means
        apart = distance.pdist(points)
        tree = hierarchy.linkage(apart, self.options.linkage)
        groups = hierarchy.cut_tree(tree, min(self.options.groups, len(words)))[:, 0] + 1
        to_others = distance.squareform(apart) + np.diag(np.full(len(words), np.inf))
        nearest = highest(-to_others, apart.max(), lambda rows, n: -((points[rows] - points[n]) ** 2).sum(1))
        table: Table = {
            "group": groups,
            "purity": _purity(groups.tolist(), names),
            "nearest": Coded(self.vocabulary.units.words, words[nearest]),
        }
        table |= {f"pc{n + 1}": scores for n, scores in enumerate(principal_components(points, COMPONENTS).T)}
        table = {name: emptied(column, diverged) for name, column in table.items()}
        table |= {
            "word": Coded(self.vocabulary.units.words, words),
            "class": Coded.of(names),
            "count": counts[words],
        }
        units = self.options.unit_columns(self.network.graph)
        return table | {column.name: means[:, n] for n, column in enumerate(units)}, words


def _purity(groups: list[int], classes: list[str | None]) -> Reals:
    """Returns for each word the share of its group that has the group's commonest class."""
    members: dict[int, Counter[str]] = {group: Counter() for group in groups}
    for group, name in zip(groups, classes, strict=True):
        members[group].update([name] if name else [])
    shares = {group: max(found.values()) / found.total() for group, found in members.items() if found}
    return np.array([shares[group] if name else np.nan for group, name in zip(groups, classes, strict=True)])


def principal_components(points: Reals, count: int) -> Reals:
    """Returns [points, count], with each component's farthest point positive, and 0 beyond the rank.

    Where components have the same variance, any mixture of them would do, and LAPACK's choice depends on the
    processor. Each then runs through the farthest point that is left, or the first of several.
    """
    u, s, _ = np.linalg.svd(points - points.mean(0), full_matrices=False)
    scores = np.zeros((len(points), count))
    ends = [*(np.flatnonzero(s[:-1] - s[1:] > _TIED * s[0]) + 1), len(s)]
    for first, last in pairwise([0, *ends]):
        left = u[:, first:last] * s[first:last]
        for component in range(first, min(last, count)):
            lengths = np.linalg.norm(left, axis=1)
            farthest = np.argmax(lengths >= lengths.max() * (1 - _TIED))
            if lengths[farthest] > 0:
                direction = left[farthest] / lengths[farthest]
                scores[:, component] = left @ direction
                left = left - np.outer(scores[:, component], direction)
    return scores
