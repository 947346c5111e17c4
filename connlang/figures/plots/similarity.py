"""`similarity`: the matrix of distances between a layer's states."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from scipy.spatial.distance import squareform

from connlang.corpus.notation import format_cell
from connlang.figures.drawing.layout import panels
from connlang.figures.drawing.style import Picture, short
from connlang.figures.selection import DoesNotApply, Selection
from connlang.procedures.similarity import PairDistances, Similarity
from connlang.procedures.test_network import TestNetwork
from connlang.tables.table import Coded, as_compared, cells

_MOST_LABELS = 40


def similarity(chosen: Selection) -> Picture:
    test = chosen.test(chosen.simulation(chosen.group), "similarity")
    if test is None or not isinstance(test.options, Similarity):
        hint = "add `test pairs = similarity(ITEMS, layer=hidden)` to the model"
        raise DoesNotApply("this figure draws a `similarity` test", hint=hint)
    options, subject = test.options, chosen.subject(chosen.group)
    procedure, seed = PairDistances(test, subject), subject.seed.at("test", test.name, 1)
    items = np.arange(len(procedure.sample.items))
    table, _ = procedure.table(
        procedure.present(TestNetwork(subject, test.lesions, seed), items, seed), items
    )
    order, names = _arranged(procedure)
    note = (
        f"The distance between each two of {len(order):,} items of {test.corpus.name}"
        + (f", in order of {options.column[0]}" if options.column else "")
        + f". Dark is near. From {chosen.whose(chosen.group, subject.number)}."
    )
    picture, every = panels(len(options.layers), f"{chosen.name}: similarity", note, (5.4, 4.6), across=2)
    for axes, layer, name in zip(every, options.layers, options.distance_names, strict=True):
        matrix = squareform(np.asarray(table[name]), checks=False)[np.ix_(order, order)]
        image = axes.imshow(matrix, "viridis", vmin=0, interpolation="nearest", label=layer.name)
        picture.colorbar(image, ax=axes, shrink=0.7, label=f"{options.by.replace('_', ' ')} distance")
        axes.set_title(layer.name)
        _label(axes, names)
    return picture


def _arranged(procedure: PairDistances) -> tuple[list[int], dict[float, str]]:
    """Returns the items' order, and the labels by their places: of items or, if they are many, of blocks."""
    items, columns = procedure.items, procedure.options.column
    values = Coded.of(item.columns.get(columns[0]) if columns else None for item in items)
    kinds = cells(as_compared(values, procedure.vocabulary.keeps_case))
    order = sorted(
        range(len(items)), key=lambda n: (kinds[n] is None, isinstance(kinds[n], str), kinds[n] or 0)
    )
    names = [
        " ".join(i.written_words) or format_cell(n)
        for i, n in zip(items, cells(procedure.names), strict=True)
    ]
    blocks = Coded.of(kinds[n] for n in order)
    if len(items) > _MOST_LABELS and 1 < len(blocks.levels) <= _MOST_LABELS:
        middles = (float(np.flatnonzero(blocks.codes == n).mean()) for n in range(len(blocks.levels)))
        return order, dict(zip(middles, map(format_cell, blocks.levels), strict=True))
    step = -(-len(items) // _MOST_LABELS)
    return order, {place: names[order[place]] for place in range(0, len(items), step)}


def _label(axes: Axes, names: dict[float, str]) -> None:
    labels = [short(name) for name in names.values()]
    axes.set_xticks(list(names), labels, rotation=90, size=6)
    axes.set_yticks(list(names), labels, size=6)
    axes.tick_params(length=0)
    axes.grid(False)
