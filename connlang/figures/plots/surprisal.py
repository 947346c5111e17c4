"""`surprisal`: how unexpected each word of a sentence is, over subjects."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from connlang.base.errors import Mistake, counted
from connlang.corpus.items import Corpus, Item
from connlang.corpus.notation import format_message
from connlang.figures.drawing.layout import legend, panels
from connlang.figures.drawing.marks import draw_means, one_scale, points_of
from connlang.figures.drawing.style import MOST_LOOKS, Picture, look, wrapped
from connlang.figures.plots.activations import cut_short
from connlang.figures.selection import DoesNotApply, Selection, estimates, gives_messages
from connlang.procedures.checking import Test
from connlang.procedures.predict_words import WordPrediction
from connlang.procedures.test_network import TestNetwork
from connlang.runs.retest import OwnItems
from connlang.runs.store.manifest import Group
from connlang.tables.column import NOT_NEGATIVE
from connlang.tables.table import Cells
from connlang.training.subject import Subject

_SENTENCES, _MOST_PANELS = 4, 12
_WIDEST = 9.0  # inches
Shown = tuple[tuple[str, ...], str]  # the words and the message


def surprisal(chosen: Selection) -> Picture:
    groups = [group for group in chosen.groups if chosen.simulation(group).network.output]
    if not groups:
        raise DoesNotApply("this network predicts no words, so none surprises it")
    groups, others = groups[:MOST_LOOKS], len(groups[MOST_LOOKS:])
    found: dict[Shown, dict[int, pd.Series[float]]] = defaultdict(dict)
    refusals: dict[str, Mistake] = {}
    for place, group in enumerate(groups):
        try:
            for shown, values in _by_sentence(chosen, group).items():
                found[shown][place] = values
        except Mistake as mistake:  # another variant may have other words, or lack the checkpoint
            refusals[chosen.label(group)] = mistake
    if not found:
        raise next(iter(refusals.values()))
    sentences = list(found)[:_MOST_PANELS]
    note = chosen.averaging("bars", groups)
    note += "" if chosen.options.update is None else f" At update {chosen.options.update:,}."
    note += "".join(f" Left out: {name} ({each.diagnostics[0].message})." for name, each in refusals.items())
    if others:
        note += f" Left out: {counted(others, 'more setting')}; pick some with `swept` or `variant`."
    if len(found) > _MOST_PANELS:
        note += f" Left out: {counted(len(found) - len(sentences), 'more sentence')}."
    lost = sum(int(values.isna().sum()) for each in sentences for values in found[each].values())
    if lost:
        note += f" Left out of the means: {counted(lost, 'value')} with no finite surprisal."
    note += cut_short(chosen, chosen.simulation(groups[0]), [Item(words) for words, _ in sentences])
    width = min(_WIDEST, max(3.4, 0.8 + 0.24 * max(len(words) for words, _ in sentences)))
    title, keys = f"{chosen.name}: surprisal by word", (len(groups) if len(groups) > 1 else 0)
    picture, all_axes = panels(len(sentences), title, note, (width, 2.3), 2 if width < 5 else 1, keys)
    takes_messages = any(chosen.simulation(group).network.takes_messages for group in groups)
    for axes, (words, message) in zip(all_axes, sentences, strict=True):
        draw_means(axes, found[words, message], words, joined=True, bounds=NOT_NEGATIVE)
        heading = message or ("no message" if takes_messages else "")
        axes.set(
            title=wrapped(heading, width - 0.7, 8.5, 2),
            ylabel=chosen.wording.name("surprisal", "surprisal (bits)"),
        )
        for place, values in found[words, message].items():
            means = estimates(values, NOT_NEGATIVE)
            picture.points += points_of(
                " ".join(words), chosen.label(groups[place]), [words[n] for n in means.index], means
            )
    one_scale(all_axes, pd.concat([values for each in sentences for values in found[each].values()]))
    if keys:
        legend(picture, {chosen.label(group): Line2D([], [], **look(n)) for n, group in enumerate(groups)})
    return picture


def _items(chosen: Selection, group: Group) -> list[Item]:
    items = chosen.items(chosen.subject(group), _SENTENCES, "predict")
    test = chosen.test(chosen.simulation(group), "predict")
    keeps = chosen.options.message or gives_messages(chosen.simulation(group), test)
    return [replace(item, message=item.message if keeps else None, columns={}) for item in items]


def _surprisals(test: Test, network: Subject) -> Cells:
    """Returns each word's surprisal. A `PreparedTest` would also draw the training corpus, for overlap."""
    procedure = WordPrediction(test, network)
    items = np.arange(len(procedure.dataset))
    return procedure.measured(procedure.present(TestNetwork(network), items, network.seed))["surprisal"]


def _by_sentence(chosen: Selection, group: Group) -> dict[Shown, pd.Series[float]]:
    """Returns all the subjects' values for each sentence, by the place of the word."""
    if not (subjects := chosen.subjects(group)):
        raise DoesNotApply("every subject diverged", hint="see the last sound weights of one with `subject`")
    items = _items(chosen, group)
    test = OwnItems(Corpus(tuple(items))).test(chosen.simulation(group))
    # For so few sentences, compiling each group's network would take longer than running it through NumPy.
    networks = (chosen.run.subject(group, subject, chosen.options.update, "numpy") for subject in subjects)
    bits = np.array([_surprisals(test, network) for network in networks])
    parts = np.split(bits, np.cumsum([len(item.words) for item in items])[:-1], axis=1)
    return {
        (item.written_words, format_message(item.message)): pd.Series(
            part.ravel(), np.indices(part.shape)[1].ravel()
        )
        for item, part in zip(items, parts, strict=True)
    }
