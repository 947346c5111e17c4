"""`clusters` and `components`: the states in which words put a layer."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from scipy.cluster import hierarchy
from scipy.spatial import distance

from connlang.base.errors import Mistake, Source, Span
from connlang.figures.drawing.labels import label_points
from connlang.figures.drawing.layout import legend, panels
from connlang.figures.drawing.style import GREY, Picture, look, short
from connlang.figures.drawing.tiles import strongest
from connlang.figures.selection import DoesNotApply, Selection, gives_messages
from connlang.ir.arrays import Reals
from connlang.procedures.attention import as_they_come_in
from connlang.procedures.checking import Test
from connlang.procedures.cluster import Cluster, Clustering, principal_components
from connlang.procedures.test_network import TestNetwork
from connlang.procedures.tracing import trace
from connlang.study.simulation import Simulation, simulation_of
from connlang.study.variant import check_extra_test
from connlang.syntax.value_nodes import Name
from connlang.tables.table import cells

_MOST_WORDS, _MOST_ITEMS, _SENTENCES = 60, 2000, 2
_NO_CLASS = "no class"


class _Words:
    """The mean state of each word, as a `cluster` test finds it; of many words, the commonest."""

    def __init__(self, chosen: Selection) -> None:
        if not chosen.simulation(chosen.group).network.hears_words:
            raise DoesNotApply("this network hears no words", hint="for its patterns, plot `recoding`")
        self.subject = subject = chosen.subject(chosen.group)
        self.test = test = _cluster_test(chosen, simulation_of(subject))
        procedure = Clustering(test, subject)
        self.options, self.layer = procedure.options, procedure.options.layer.name
        total, seed = len(procedure.dataset), subject.seed.at("test", test.name, 1)
        items = np.arange(total if test.name in simulation_of(subject).tests else min(total, _MOST_ITEMS))
        ((sums, counts),) = procedure.present(TestNetwork(subject, test.lesions, seed), items, seed)
        counts = counts * np.isin(np.arange(len(counts)), list(procedure.classes()))
        if (heard := int(np.count_nonzero(counts))) < 2:
            raise DoesNotApply(f"fewer than two words are heard in `{test.corpus.name}`")
        counts = counts * np.isin(np.arange(len(counts)), strongest(counts.astype(float), _MOST_WORDS))
        table, _ = procedure.table([(sums, counts)], items)
        units = [table[each.name] for each in self.options.unit_columns(procedure.network.graph)]
        self.means = _finite(np.array(units).T)
        self.words = [str(word) for word in cells(table["word"])]
        self.classes = [str(name or _NO_CLASS) for name in cells(table["class"])]
        self.looks = {
            name: look(n, linestyle="", **({"color": GREY} if name == _NO_CLASS else {}))
            for n, name in enumerate(sorted(set(self.classes), key=lambda name: (name == _NO_CLASS, name)))
        }
        self.note = (
            f"The mean state of {self.layer} on hearing each word"
            + (f" (the {len(self.words)} commonest of {heard:,})" if heard > len(self.words) else "")
            + f" in {(f'{len(items):,} items of ' if len(items) < total else '')}{test.corpus.name}"
            + (", with messages." if self.options.message else ".")
            + f" From {chosen.whose(chosen.group, subject.number)}."
        )

    def key(self) -> dict[str, Artist]:
        return {name: Line2D([], [], **style) for name, style in self.looks.items() if len(self.looks) > 1}


def _finite(values: Reals) -> Reals:
    return np.clip(np.nan_to_num(values.astype(np.float64)), -1e100, 1e100)


def _cluster_test(chosen: Selection, simulation: Simulation) -> Test:
    """Returns the file's `cluster` test, or else a plain one on the items of a test or of training."""
    test, layer = chosen.test(simulation, "cluster"), chosen.options.layer
    if test and isinstance(test.options, Cluster) and layer in (None, test.options.layer.name):
        return test
    corpora = [test.corpus.name] if test and chosen.options.test else [s.corpus for s in simulation.stages]
    if not (corpora := corpora or list(simulation.corpora)):
        raise DoesNotApply("this model has no sentences to hear")
    span = Span(Source("figure", ""), 1)
    options = Cluster(
        span=span,
        corpus=Name(span, corpora[-1]),
        layer=Name(span, chosen.layer(simulation)),
        message=gives_messages(simulation, None),
    )
    try:
        return check_extra_test(simulation, "", options, simulation.corpora)
    except Mistake:
        raise DoesNotApply(f"`{corpora[-1]}` has items with no sentence to hear") from None


def clusters(chosen: Selection) -> Picture:
    found = _Words(chosen)
    method, key = found.options.linkage, found.key()
    tree = hierarchy.dendrogram(hierarchy.linkage(distance.pdist(found.means), method), no_plot=True)
    size = 5.4, 0.7 + 0.15 * len(found.words)
    picture, (axes,) = panels(1, f"{chosen.name}: clusters", found.note, size, keys=len(key))
    # SciPy puts leaf n at 10 n + 5.
    forks = np.stack([tree["dcoord"], (np.array(tree["icoord"]) - 5) / 10], -1)
    axes.add_collection(LineCollection(list(forks), colors=GREY, linewidths=0.9))
    for name, style in found.looks.items():
        rows = [row for row, leaf in enumerate(tree["leaves"]) if found.classes[leaf] == name]
        axes.plot([0] * len(rows), rows, clip_on=False, **style)
    axes.set_yticks(range(len(found.words)), [short(found.words[leaf]) for leaf in tree["leaves"]])
    axes.tick_params(axis="y", length=0, pad=6)
    axes.spines["left"].set_visible(False)
    axes.set(xlim=(0, 1.03 * forks[..., 0].max() or 1), ylim=(len(found.words) - 0.3, -0.7))
    axes.set_xlabel(f"Euclidean distance ({method} linkage)")
    if key:
        legend(picture, key)
    return picture


def components(chosen: Selection) -> Picture:
    found = _Words(chosen)
    items, key = chosen.items(found.subject, _SENTENCES, "cluster"), found.key()
    centre = found.means.mean(0)
    centred, points = found.means - centre, principal_components(found.means, 2)
    # A component's direction is Xᵀ p / |p|², for its scores p. One beyond the rank has none.
    variances = (points**2).sum(0)
    shares = variances / (np.sum(centred**2) or 1)
    basis = centred.T @ points / np.where(shares > 1e-20, variances, np.inf)
    note = f"{found.note} Sentences are drawn in the same components, each point at the word just heard."
    side = 3.8 if len(points) <= 30 else 5
    title, room = f"{chosen.name}: principal components", len(key) + 2 * len(items)
    picture, (left, right) = panels(2, title, note, (side, side), keys=room)
    for name, style in found.looks.items():
        left.plot(*points[np.array(found.classes) == name].T, **style)
    visited, heard, colours = [], [], []
    for number, item in enumerate(items):
        # Words' means are taken with no message unless the test gives it, and so are the sentences.
        keeps = chosen.options.message or found.options.message
        # A word may reach the layer late, so the sentence runs on until its last real word has.
        simulation = found.subject.simulation
        behind = simulation.network.graph.words_behind(found.layer)
        words = item.words + item.words[:1] * (behind - (item.words[-1] in simulation.vocabulary.ends))
        ticks = trace(found.subject, replace(item, words=words, message=item.message if keeps else None))
        visited.append((_finite(ticks.activations[found.layer]) - centre) @ basis)
        style = look(number, markerfacecolor="white")
        (key[f"“{' '.join(item.words)}”"],) = right.plot(*visited[-1].T, linewidth=1, **style)
        heard += as_they_come_in(words, behind, "(start)")
        colours += [style["color"]] * len(words)
    for axes, heading in ((left, "words"), (right, "sentence trajectories")):
        _frame(axes, heading, shares)
    label_points(left, points, found.words, side - 0.75)
    path = np.vstack(visited)
    first = list({(w, *at): n for n, (w, at) in enumerate(zip(heard, path.round(4), strict=True))}.values())
    label_points(right, path[first], [heard[n] for n in first], side - 0.75, [colours[n] for n in first])
    legend(picture, key)
    return picture


def _frame(axes: Axes, title: str, shares: Reals) -> None:
    axes.margins(0.14)
    axes.set(title=title, xlabel=f"component 1 ({shares[0]:.0%})", ylabel=f"component 2 ({shares[1]:.0%})")
