"""Codings: the ways in which an item becomes a field, other than by the units of its words and message."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from connlang.base import limits
from connlang.base.errors import Mistake, Span, counted, suggest
from connlang.corpus.items import END_LABEL, LABELS, Item, column_key
from connlang.corpus.notation import format_cell
from connlang.ir.arrays import Indices, Reals
from connlang.ir.dataset import Field, FieldData
from connlang.language.check.marks import NO_LABEL
from connlang.model.data.codes import Code, Seeds, pattern_key
from connlang.model.data.forms import FormReader
from connlang.model.data.vocabulary import Vocabulary
from connlang.semantics.expressions import as_number


class Material(NamedTuple):
    """Items that are to be coded for one subject. `span` is blamed for those that were not written."""

    items: Sequence[Item]
    vocabulary: Vocabulary
    seeds: Seeds
    span: Span | None


@dataclass(frozen=True)
class Coding:
    """The maker of some fields. Those of equal codings are the same."""

    def fields(self, vocabulary: Vocabulary) -> tuple[Field, ...]:
        raise NotImplementedError

    def data(self, material: Material) -> Iterator[FieldData]:
        """Yields the items' numbers for each of `fields`."""
        raise NotImplementedError


def check_coded_size(rows: int, units: int, span: Span | None) -> None:
    if rows * units > limits.CODED_NUMBERS:
        message = (
            f"this corpus makes {rows * units:,} numbers for one layer; the limit is {limits.CODED_NUMBERS:,}"
        )
        raise Mistake(message, span)


def _zeros(rows: int, units: int, span: Span | None) -> Reals:
    check_coded_size(rows, units, span)
    return np.zeros((rows, units))


def _with_presence(name: str, size: int, per_tick: bool = False) -> tuple[Field, ...]:
    """A pattern, and a flag that says whether there is one."""
    sizes = {name: size, f"has {name}": 1}
    return tuple(
        Field(key, "dense", (units,), "tick" if per_tick else "item") for key, units in sizes.items()
    )


@dataclass(frozen=True)
class FormCoding(Coding):
    """The patterns of a form's slots, end to end. A target's cell may be empty, or list several forms."""

    column: str
    codes: tuple[str, ...]
    is_input: bool

    def fields(self, vocabulary: Vocabulary) -> tuple[Field, ...]:
        size = sum(len(vocabulary.codes[name].labels) for name in self.codes)
        return _with_presence(f"{self.column} in {' '.join(self.codes)}", size)

    def data(self, material: Material) -> Iterator[FieldData]:
        items, vocabulary, seeds, span = material
        codes = [vocabulary.codes[name] for name in self.codes]
        patterns = _zeros(len(items), sum(len(code.labels) for code in codes), span)
        if not any(column_key(self.column) in item.columns for item in items) and self.is_input and items:
            message = f"these items have no column `{self.column}`"
            raise Mistake(message, span, suggest(self.column, items[0].columns))
        present, slots = np.zeros((len(items), 1)), dict[tuple[Code, tuple[str, ...]], Reals]()
        cells = [item.columns.get(column_key(self.column)) for item in items]
        reader = FormReader(codes, cells)
        for row, (item, cell) in enumerate(zip(items, cells, strict=True)):
            forms = reader.forms(cell, item.span or span)
            if self.is_input and len(forms) != 1:
                message = f"this item has {counted(len(forms), 'form')} in `{self.column}`, and needs one"
                raise Mistake(message, item.span or span)
            if forms:
                for code, symbols in (keys := list(zip(codes, forms[0], strict=True))):
                    if (code, symbols) not in slots:
                        vectors = code.vectors(symbols, seeds, any_case=False)
                        slots[code, symbols] = vectors.max(0) if symbols else vectors.sum(0)
                patterns[row], present[row] = np.concatenate([slots[key] for key in keys]), 1
        for code in dict.fromkeys(codes):
            used = [symbol for owner, symbols in slots if owner is code for symbol in symbols]
            code.refuse_late_twins(used, seeds, any_case=False)
        yield from (FieldData(values=patterns), FieldData(values=present))


def concept_vectors(concepts: Sequence[str], code: str | None, material: Material) -> Reals:
    """A concept has the vector of the word of its name or, with no code, a unit of its own."""
    vocabulary = material.vocabulary
    if code is not None:
        vocabulary.codes[code].require(map(str.lower, concepts), "concept", material.span)
        return vocabulary.codes[code].vectors([each.lower() for each in concepts], material.seeds)
    numbers = vocabulary.numbers["concepts"]
    vectors = np.zeros((len(concepts), len(numbers)))
    for row, concept in zip(vectors, concepts, strict=True):
        if concept not in numbers:
            message = f"the concept `{concept}` has no unit in this network"
            raise Mistake(message, material.span, suggest(concept, numbers))
        row[numbers[concept]] = 1
    return vectors


def readable_fillers(
    fillers: Collection[str], rivals: Sequence[str], code: Code, material: Material
) -> set[str]:
    """Return the fillers that a cosine can pick out from their rivals, which include them.

    One whose vector is all 0 is left out. Two concepts whose vectors point the same way are refused.
    """
    if code.is_from_1_1:
        return set(fillers)
    vectors = concept_vectors(rivals, code.name, material)
    directions = {
        concept: np.round(vector / np.sqrt((vector * vector).sum()), 9)
        for concept, vector in zip(rivals, vectors, strict=True)
        if vector.any()
    }
    wanted = {pattern_key(directions[each]) for each in fillers if each in directions}
    close = [each for each in directions if pattern_key(directions[each]) in wanted]
    code.require_distinct(close, np.array([directions[each] for each in close]), code.options.span)
    return directions.keys() & fillers


def filler_labels(code: str | None, vocabulary: Vocabulary) -> tuple[str, ...]:
    return vocabulary.units.concepts if code is None else vocabulary.codes[code].labels


def _fillers(roles: Sequence[str], code: str | None, material: Material) -> tuple[Reals, Indices]:
    """Returns v(R) for each different filler as [fillers, units], and their numbers as [items, roles].

    An unfilled role has the filler 0.
    """
    size = len(filler_labels(code, material.vocabulary))
    check_coded_size(len(material.items), len(roles) * size, material.span)
    fillers: dict[tuple[tuple[str, float], ...], int] = {(): 0}
    numbers = []
    for item in material.items:
        bound: dict[str, tuple[tuple[str, float], ...]] = dict.fromkeys(roles, ())
        for role, concept, strength in item.message.bindings if item.message else ():
            if role in bound:
                bound[role] += ((concept, strength),)
        numbers += [fillers.setdefault(bound[role], len(fillers)) for role in roles]
    concepts = {concept: None for filler in fillers for concept, _ in filler}
    table = dict(zip(concepts, concept_vectors(list(concepts), code, material), strict=True))
    vectors = np.zeros((len(fillers), size))
    # v(R) = max of strength × code(concept), unit by unit, over all that is bound to R
    for filler, number in fillers.items():
        if filler:
            vectors[number] = reduce(np.maximum, (strength * table[concept] for concept, strength in filler))
    return vectors, np.array(numbers, np.int64).reshape(len(material.items), len(roles))


@dataclass(frozen=True)
class SlotCoding(Coding):
    """The filler vectors of some roles, side by side. An unfilled role has 0."""

    roles: tuple[str, ...]
    code: str | None

    def fields(self, vocabulary: Vocabulary) -> tuple[Field, ...]:
        size = len(self.roles) * len(filler_labels(self.code, vocabulary))
        return _with_presence(f"{' '.join(self.roles)} in {self.code or '@concepts'}", size)

    def data(self, material: Material) -> Iterator[FieldData]:
        vectors, fillers = _fillers(self.roles, self.code, material)
        yield FieldData(values=vectors[fillers].reshape(len(fillers), -1))
        yield FieldData(values=np.array([[item.message is not None] for item in material.items], np.float64))


@dataclass(frozen=True)
class QuestionCoding(Coding):
    """A probe's questions: for each role, [0, e(R)] and [v(R), 0]; last, a flag for each filled role."""

    roles: tuple[str, ...]
    code: str | None

    def fields(self, vocabulary: Vocabulary) -> tuple[Field, ...]:
        size = len(filler_labels(self.code, vocabulary)) + len(self.roles)
        names = (f"{half} {role}" for role in self.roles for half in ("role", "filler of"))
        filled = Field("filled roles", "dense", (len(self.roles),), "item")
        return *(Field(name, "sparse", (size,), "item") for name in names), filled

    def data(self, material: Material) -> Iterator[FieldData]:
        vectors, fillers = _fillers(self.roles, self.code, material)
        for role, own in enumerate(fillers.T):
            yield _sparse(np.ones((1, 1)), np.zeros_like(own), vectors.shape[1] + role)
            yield _sparse(vectors, own, 0)
        yield FieldData(values=(fillers > 0).astype(np.float64))


def _sparse(vectors: Reals, chosen: Indices, first_unit: int) -> FieldData:
    """Returns `vectors[chosen]` without its zeros, and with its units counted from `first_unit`."""
    rows, units = np.divmod(np.flatnonzero((vectors != 0)[chosen]), vectors.shape[1])
    starts = np.searchsorted(rows, np.arange(len(chosen) + 1))
    return FieldData((units + first_unit).astype(np.int32), vectors[chosen[rows], units], starts)


def labels_of(item: Item, ends: Sequence[str], span: Span | None) -> list[str] | None:
    """Returns each word's label, or None if the item has none. End markers need none."""
    if not (labels := format_cell(item.columns.get(LABELS)).split()):
        return None
    if set(unlabelled := item.words[len(labels) :]) <= set(ends):
        labels += [END_LABEL] * len(unlabelled)
    if len(labels) != len(item.words):
        message = f"this item has {counted(len(labels), 'label')} for {counted(len(item.words), 'word')}"
        raise Mistake(message, item.span or span)
    return labels


@dataclass(frozen=True)
class LabelCoding(Coding):
    """The label of each word. As a target, it may be lacking."""

    is_input: bool

    def fields(self, vocabulary: Vocabulary) -> tuple[Field, ...]:
        label = Field("label", "index", (len(vocabulary.labels),), "tick")
        return label, Field("has label", "dense", (1,), "item")

    def data(self, material: Material) -> Iterator[FieldData]:
        items, vocabulary, _, span = material
        numbers, units, present = {label: n for n, label in enumerate(vocabulary.labels)}, list[int](), []
        for item in items:
            labels = labels_of(item, vocabulary.ends, span)
            if labels is None and self.is_input:
                hint = "a table has them in the column `labels`, and a grammar needs `grammar (labels=[...])`"
                raise Mistake(
                    "this network hears each word's label, but this item has none", item.span or span, hint
                )
            if label := next((each for each in labels or () if each not in numbers), None):
                untagged = f"tag every word of the grammar, or list `{NO_LABEL}` among its `labels`"
                advice = untagged if label == NO_LABEL else suggest(label, numbers)
                raise Mistake(f"the label `{label}` has no unit in this network", item.span or span, advice)
            units += map(numbers.__getitem__, labels) if labels else [0] * max(1, len(item.words))
            present.append([labels is not None])
        yield from (FieldData(np.array(units, np.int32)), FieldData(values=np.array(present, np.float64)))


@dataclass(frozen=True)
class TickCoding(Coding):
    """Numeric columns at each tick of a sequence. At a tick with no target, all of a target's are empty."""

    columns: tuple[str, ...]
    is_input: bool

    def fields(self, vocabulary: Vocabulary) -> tuple[Field, ...]:
        return _with_presence(" ".join(self.columns), len(self.columns), per_tick=True)

    def data(self, material: Material) -> Iterator[FieldData]:
        rows = [(item, tick) for item in material.items for tick in item.ticks or [item.columns]]
        values, present = _zeros(len(rows), len(self.columns), material.span), np.zeros((len(rows), 1))
        for row, (item, tick) in enumerate(rows):
            numbers = [as_number(tick.get(column_key(name))) for name in self.columns]
            if None not in numbers:
                values[row], present[row] = numbers, 1
            elif self.is_input or set(numbers) != {None}:
                message = (
                    f"a tick of this item has no number in the column `{self.columns[numbers.index(None)]}`"
                )
                hint = None if self.is_input else "a tick with no target has all of that target's cells empty"
                raise Mistake(message, item.span or material.span, hint)
        yield from (FieldData(values=values), FieldData(values=present))
