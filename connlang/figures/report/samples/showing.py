"""Shows one case: its item, the right answer, and the network's with its mistakes marked."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from connlang.corpus.items import LABELS, column_key
from connlang.figures.report.samples import patterns
from connlang.figures.report.samples.cases import Cases
from connlang.figures.report.samples.cell_text import cell_text, short_text
from connlang.figures.report.samples.counting import NOTHING, slots_text
from connlang.figures.report.samples.items import Found, SavedItems
from connlang.figures.report.samples.marking import MOST_WORDS, Piece, clipped, plain, side_by_side
from connlang.language.language import representatives
from connlang.model.data.codings import labels_of
from connlang.model.data.forms import FormReader
from connlang.model.network.target_options import FormTarget
from connlang.procedures.checking import Test
from connlang.procedures.common_columns import SEEN_SENTENCE
from connlang.procedures.comprehend import Comprehend, learned_languages, said_fillers
from connlang.procedures.produce import Produce

_AFTER = 3  # words that are shown after the current one, in a long sentence

Line = tuple[str, list[Piece]]  # a label, which may be empty, and what it labels
_Compared = tuple[list[Piece], list[Piece]]  # the right answer, and the network's


class Sample(NamedTuple):
    """One row of the page's table. `is_wrong` is None if nothing judges it."""

    subject: int
    item: list[Line]
    conditions: list[tuple[str, str]]
    trained: str
    wanted: list[Piece]
    given: list[Piece]
    is_wrong: bool | None
    remarks: list[str]
    measures: list[tuple[str, str]]


class Case:
    """The case at one place of a test's rows."""

    def __init__(self, cases: Cases, place: int, test: Test, items: SavedItems) -> None:
        self._cases, self._layout, self._test, self._items = cases, cases.layout, test, items
        self._place, self._row = place, {str(name): cases.rows[name].iloc[place] for name in cases.rows}
        self._cells = {name: cell_text(cell) for name, cell in self._row.items()}
        self._subject, number = int(self._row["subject"]), cases.frame.index.searchsorted(place)
        self._simulation = items.run.simulation(items.group, self._subject)
        self._is_wrong = True if cases.wrong[number] else False if cases.right[number] else None

    def sample(self) -> Sample:
        return Sample(
            self._subject,
            self._item(),
            [(name, self._cells[name]) for name in self._cases.conditions if self._cells[name]],
            self._trained(),
            *self._compared(),
            self._is_wrong,
            self._remarks(),
            [(name, short_text(self._row[name])) for name in self._cases.measures if self._cells[name]],
        )

    @cached_property
    def _found(self) -> Found | None:
        if len(self._layout.items) != 1:
            return None
        return self._items.presented(
            self._test, self._subject, self._cases.number_of(self._place), self._cells
        )

    @property
    def _step(self) -> int:
        return int(self._row[self._layout.step]) if self._layout.step else 1

    def _item(self) -> list[Line]:
        layout, cells = self._layout, self._cells
        lines = [(name, plain(cells[name])) for name in layout.texts if cells[name]]
        if layout.word:
            lines.insert(0, ("", self._context(layout.word)))
        if self._simulation.network.hears_words and lines:
            return [("", lines[0][1]), *lines[1:]] if len(layout.items) < 2 else lines
        has_text = bool(lines)
        for name in layout.items:
            shown = self._inputs(name)
            has_name = not cells[name].isdigit() or not (shown or has_text)
            is_repeated = any(pieces == plain(cells[name]) for _, pieces in shown)
            if has_name and not is_repeated:
                lines.append((name, plain(cells[name])))
            lines += shown
        return lines

    def _context(self, column: str) -> list[Piece]:
        """Returns the words around the row's own."""
        words = list(map(Piece, map(cell_text, self._cases.trial_of(self._place)[column])))
        at = self._step - 1
        words[at] = Piece(words[at].text or NOTHING, "current")
        return clipped(words, max(0, min(len(words), at + 1 + _AFTER) - MOST_WORDS))

    def _inputs(self, name: str) -> list[Line]:
        """Returns the forms and numbers of the item that is named in that column."""
        needs = self._items.needs
        if not (needs.forms or needs.columns):
            return []
        if len(self._layout.items) > 1:
            item = self._items.named(self._test, self._subject, self._cells[name])
            lines = patterns.inputs(item.columns, needs) if item else []
            return [(name.replace("item", label).rstrip("."), pieces) for label, pieces in lines]
        if self._found is None:
            return []
        if not (ticks := self._found.item.ticks):
            return patterns.inputs(self._found.item.columns, needs)
        place = Piece(f"(pattern {self._step:,} of {len(ticks):,} in item {self._cells[name]})", "note")
        return [*patterns.inputs({**self._found.item.columns, **ticks[self._step - 1]}, needs), ("", [place])]

    def _trained(self) -> str:
        network, who = self._simulation.network, (self._subject, int(self._row["update"]))
        if known := {name: self._row[name] for name in self._layout.seen if self._cells[name]}:
            held = [self._test.columns[name].own_name for name, is_held in known.items() if is_held]
            if 0 < len(held) < len(known):
                return f"its {held[0].removeprefix('seen_')} only"
            if held and self._found and self._items.may_hold_back(*who):
                held = [] if self._items.standing(self._found.item, *who) in ("idle", "waiting") else held
            is_half = held == [SEEN_SENTENCE.name] and network.has_message_target
            return "its sentence" if is_half else "yes" if held else "no"
        if network.hears_words or not self._simulation.stages or self._found is None:
            return ""
        standing = self._items.standing(self._found.item, *who)
        return "" if standing is None else "yes" if standing == "used" else "no"

    def _remarks(self) -> list[str]:
        """Returns the kind of answer, and the other verdicts that disagree with the one that counts."""
        layout, cells = self._layout, self._cells
        remarks = [cells[layout.kind]] if layout.kind and self._is_wrong is not False else []
        if self._is_wrong and len(layout.slots) > 1:
            remarks.append(slots_text([not self._row[verdict] for _, verdict in layout.slots]))
        for name in layout.verdicts:
            if name != self._cases.verdict and cells[name] and bool(self._row[name]) is self._is_wrong:
                remarks.append(f"yet {name}" if self._is_wrong else f"yet not {name}")
        return list(filter(None, remarks))

    def _compared(self) -> _Compared:
        layout, cells, options = self._layout, self._cells, self._test.options
        if isinstance(options, Produce):
            return self._sentences(options)
        if isinstance(options, Comprehend):
            return self._roles()
        if layout.units:
            return self._outputs()
        if len(layout.given) != 1:
            return [], [
                Piece(f"{name}={short_text(self._row[name])}") for name in layout.given if cells[name]
            ]
        given = [
            Piece(short_text(self._row[layout.given[0]]) or NOTHING, "wrong" if self._is_wrong else "plain")
        ]
        if len(layout.slots) > 1:
            is_wrong = [bool(self._is_wrong) and not self._row[verdict] for _, verdict in layout.slots]
            given = patterns.slots([cells[symbols] for symbols, _ in layout.slots], is_wrong)
        return self._wanted(), given

    def _wanted(self) -> list[Piece]:
        if (name := self._layout.wanted) is None:
            return []
        is_of_words = self._layout.word and self._test.carried.get(LABELS) == name
        if is_of_words and self._found:
            labels = labels_of(self._found.item, self._simulation.vocabulary.ends, None)
            return plain(labels[self._step - 1] if labels else "")
        return plain(short_text(self._row[name]) or ("" if self._is_wrong is None else NOTHING))

    def _sentences(self, options: Produce) -> _Compared:
        """Returns the right sentence that is nearest to a wrong output, and the output marked against it."""
        own, said = (self._cells[name or ""] for name in (self._layout.wanted, self._layout.given[0]))
        if not self._is_wrong:
            return plain(own), plain(said or NOTHING)
        vocabulary, words = self._simulation.vocabulary, said.split()
        forgiven = [[vocabulary.units.words[n] for n in vocabulary.word_numbers(s)] for s in options.forgive]
        wanted: Sequence[str] | None = None
        if self._found and self._found.language and self._layout.kind and self._cells[self._layout.kind]:
            wanted = self._found.language.nearest_saying(self._found.item, words, forgiven)
        if wanted is None and not own:
            return [], plain(said)
        if wanted is None:
            wanted = own.split()
            while len(wanted) > 1 and set(wanted[-2:]) <= set(vocabulary.ends):  # speech stops at the first
                wanted = wanted[:-1]
        given, right = side_by_side(words, wanted, representatives(forgiven))
        return right, given

    def _roles(self) -> _Compared:
        """Returns the fillers of the roles that the sentence says, and those that the network holds."""
        own = {self._test.columns[name].own_name.partition(".")[2]: name for name in self._layout.given}
        heard = {role: self._cells[name] for role, name in own.items()}
        learned = learned_languages(self._simulation)
        said = said_fillers(self._found.item, self._found.language, learned) if self._found else {}
        if not (meant := {role: said[role] for role in heard if role in said}):
            return [], [Piece(f"{role}={filler}") for role, filler in heard.items() if filler]
        wrong = {role for role, filler in meant.items() if heard[role] != filler}
        share = self._row.get(self._test.measured["roles_correct"], 1)
        is_hedged = share * len(meant) < len(meant) - len(wrong) - 0.5  # some filler is stronger elsewhere
        rivals = {role: own for role, own in heard.items() if role not in meant and own in meant.values()}
        wrong |= {role for role in meant if is_hedged and heard[role] in rivals.values()}
        given = [
            Piece(
                f"{role}={heard[role] or NOTHING}", "wrong" if self._is_wrong and role in wrong else "plain"
            )
            for role in meant
        ]
        if is_hedged:
            given.append(Piece(f"(also heard as {' and '.join(rivals)}, and more strongly)", "note"))
        return [Piece(f"{role}={filler}") for role, filler in meant.items()], given

    def _outputs(self) -> _Compared:
        """Returns the targets and outputs of a pattern, layer by layer. Forms come as symbols."""
        layout, rows = self._layout, self._cases.trial_of(self._place)
        rows = rows[rows[layout.step] == self._step] if layout.step else rows
        (layer, unit), output, target = layout.units, layout.given[0], layout.wanted or ""
        wanted, given = list[Piece](), list[Piece]()
        for name, own in rows.groupby(layer, sort=False):
            label = [Piece(f"{name}:", "note")] if len(own) < len(rows) else []
            found = self._forms(str(name), own[output], own[target])
            right, said = found or patterns.units(own, unit, output, target, layout.verdicts[0])
            wanted, given = wanted + label + right, given + label + said
        return wanted, given

    def _forms(self, layer: str, outputs: pd.Series, targets: pd.Series) -> _Compared | None:
        """Returns the forms that a layer's targets and outputs are nearest to, if it has forms."""
        options = self._simulation.network.graph.targets[layer].options
        sample = self._items.sample(self._test.corpus.name, self._subject)
        values = np.array([targets.to_numpy(float), outputs.to_numpy(float)])
        if not isinstance(options, FormTarget) or sample is None or np.isnan(values).any():
            return None
        codes = [self._simulation.vocabulary.codes[code.name] for code in options.codes]
        written = dict.fromkeys(item.columns.get(column_key(options.column)) for item in sample.items)
        reader = FormReader(codes, written)
        forms = [form for cell in written for form in reader.forms(cell, None)]
        used = [sorted({each for form in forms for each in form[slot]}) for slot in range(len(codes))]
        seeds = self._items.seeds(self._subject, int(self._row["update"]))
        right, said = (patterns.form_in(each, codes, used, seeds) for each in values)
        differs = [set(a) != set(b) for a, b in zip(right, said, strict=True)]
        given = patterns.slots(list(map(" ".join, said)), differs)
        if self._is_wrong and not any(differs):
            given.append(Piece("(the nearest symbols; some unit is off)", "note"))
        return patterns.slots(list(map(" ".join, right)), [False] * len(right)), given
