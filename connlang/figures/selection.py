"""What a figure is to show: its options, and the networks, items and rows that they pick from a run."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from connlang.base.errors import Mistake, counted, listing, suggest
from connlang.base.whole_numbers import whole_number
from connlang.corpus.items import Item
from connlang.figures.diagram.pathways import hidden_layer
from connlang.figures.wording import Wording
from connlang.ir.arrays import Reals
from connlang.model.includes import BASE
from connlang.model.settings import same_setting
from connlang.model.trainable import Trainable
from connlang.procedures import tracing
from connlang.procedures.checking import Test
from connlang.procedures.lesions import INTACT
from connlang.procedures.wired.responses import responding_layer
from connlang.runs.store.manifest import Group
from connlang.runs.store.reader import SavedRun
from connlang.study.simulation import Simulation, simulation_of
from connlang.tables.bounds import UNBOUNDED, Bounds
from connlang.tables.column import Column
from connlang.tables.naming import EPOCH, KEYS, saved_name
from connlang.training.subject import Subject

LARGEST = 1e100  # beyond this lies a network on its way to diverging, which no axis can hold


class DoesNotApply(Mistake):
    """The run has nothing that this kind of figure could show."""


@dataclass(frozen=True)
class FigureOptions:
    test: str | None = None
    measure: str | None = None
    subject: int | None = None
    variant: tuple[str, ...] = ()
    update: int | None = None
    layer: str | None = None
    swept: Mapping[str, str] = field(default_factory=dict)
    sentence: tuple[str, ...] = ()
    message: tuple[str, ...] = ()
    event: str | None = None
    weights: str | None = None
    by: str | None = None
    where: str | None = None
    against: str | None = None
    result: str | None = None
    cycle: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    order: tuple[str, ...] = ()
    over: tuple[str, ...] = ()


class Selection:
    def __init__(self, run: SavedRun, options: FigureOptions) -> None:
        self.run, self.options, self.name = run, options, run.manifest.name
        self.outcome, self.wording = run.outcome, Wording(options.labels, options.order)

    @cached_property
    def groups(self) -> list[Group]:
        """The groups that stand side by side in the figure."""
        run, options = self.run, self.options
        variants = [run.group(name).variant for name in options.variant]
        swept = {name: run.group(None, options.swept).swept[name] for name in options.swept}
        groups = [
            group
            for group in run.manifest.groups
            if group.variant in (variants or [group.variant]) and swept.items() <= group.swept.items()
        ]
        if options.test is not None:
            tests = dict.fromkeys(name for group in groups for name in self.simulation(group).tests)
            if options.test not in tests:
                raise Mistake(f"there is no test `{options.test}`", hint=suggest(options.test, tests))
            groups = [group for group in groups if options.test in self.simulation(group).tests]
        if options.subject is not None:
            subject = whole_number(options.subject, "the subject", 1, max(each.subjects for each in groups))
            groups = [group for group in groups if subject <= group.subjects]
        return sorted(groups, key=self._rank) if options.order else groups

    def _settings(self, group: Group) -> list[tuple[str, Sequence[str], int]]:
        """Returns each swept parameter and then `variant`, with its values and the place of the group's."""
        manifest = self.run.manifest
        variants = list(dict.fromkeys(each.variant for each in manifest.groups))
        swept = [(name, own, own.index(group.swept[name])) for name, own in manifest.sweep.items()]
        return [*swept, ("variant", variants, variants.index(group.variant))]

    def _rank(self, group: Group) -> list[int]:
        return [self.wording.ranked(name, own).index(place) for name, own, place in self._settings(group)]

    @property
    def group(self) -> Group:
        """The group of a figure that shows one network."""
        if len(self.options.variant) > 1:
            raise Mistake("this figure shows one network, so it takes one variant")
        return self.groups[0]

    def simulation(self, group: Group) -> Simulation:
        return self.run.simulation(group)

    def label(self, group: Group) -> str:
        """Returns the group's variant and swept values, in the user's words if there are any."""
        if not self.options.labels:
            return group.label.removeprefix(f"{BASE}, ") if self._one_variant else group.label
        *swept, variant = (
            self.wording.labels(name, own).get(place)
            or (own[place] if name == "variant" else f"{self.wording.name(name)}={own[place]}")
            for name, own, place in self._settings(group)
        )
        return ", ".join(swept if swept and self._one_variant and variant == BASE else [variant, *swept])

    @cached_property
    def _one_variant(self) -> bool:
        return len({group.variant for group in self.run.manifest.groups}) == 1

    def diverged(self, group: Group) -> set[int]:
        groups = self.run.manifest.groups
        return {each.subject for each in self.outcome.failures if groups[each.group].folder == group.folder}

    def subjects(self, group: Group) -> list[int]:
        """Returns the subject that was asked for, or all that did not diverge."""
        if self.options.subject is not None:
            return [self.options.subject]
        return sorted(set(range(1, group.subjects + 1)) - self.diverged(group))

    def subject(self, group: Group) -> Subject:
        return self.run.subject(group, next(iter(self.subjects(group)), 1), self.options.update)

    def update(self, group: Group, subject: int) -> int:
        given = self.options.update
        return self.run.last_update(group, subject) if given is None else given

    def whose(self, group: Group, subject: int) -> str:
        """Returns which network a figure shows."""
        place = f"{self.label(group)}, " if len(self.run.manifest.groups) > 1 else ""
        fate = " (it diverged later)" if subject in self.diverged(group) else ""
        if self.simulation(group).network.graph.wired:
            return f"{place}subject {subject}"
        return f"{place}subject {subject}, update {self.update(group, subject):,}{fate}"

    def averaging(self, marks: str, groups: Sequence[Group]) -> str:
        """Says what a mean is over. `marks` are what shows its interval."""
        if all(self.simulation(group).network.is_absent for group in groups):
            return ""
        if self.options.subject is not None:
            return f"Subject {self.options.subject}.{self.losses(groups)}"
        if (most := max(group.subjects for group in groups)) == 1:
            return "One subject." + self.losses(groups)
        equal = all(group.subjects == most for group in groups)
        text = f"Means over {'' if equal else 'up to '}{most:,} subjects; {marks} are 95% intervals."
        return text + self.losses(groups)

    def losses(self, groups: Sequence[Group]) -> str:
        """Says how many networks of those groups diverged, if any did."""
        if (subject := self.options.subject) is not None:
            ends = {
                self.label(g): self.run.last_update(g, subject) for g in groups if subject in self.diverged(g)
            }
            return "".join(f" In {name} it diverged, and ends at update {n:,}." for name, n in ends.items())
        lost = sum(len(self.diverged(group)) for group in groups)
        return f" {counted(lost, 'network')} diverged." if lost else ""

    def layer(self, simulation: Trainable) -> str:
        """Returns the layer that was asked for, or the hidden one, or the hand-wired one that responds."""
        graph, name = simulation.network.graph, self.options.layer
        if name is not None and name not in graph.recordable:
            raise Mistake(f"there is no layer `{name}`", hint=suggest(name, graph.recordable))
        if graph.wired:
            return name or responding_layer(graph)
        if (name := name or hidden_layer(graph)) is None:
            raise DoesNotApply("this network has no hidden layer", hint="name another with `layer`")
        return name

    def test(self, simulation: Simulation, preferred: str) -> Test | None:
        """Returns the test that was asked for, or the first of the preferred kind, or the first."""
        if self.options.test is not None:
            return simulation.tests[self.options.test]
        return min(simulation.tests.values(), key=lambda test: test.options.kind != preferred, default=None)

    def items(self, subject: Subject, count: int, preferred: str = "produce") -> list[Item]:
        """Returns the typed items, or else the first few different ones of a test or of training."""
        if self.options.sentence or self.options.message:
            return self._typed(subject)
        if self.options.event is not None:
            raise Mistake("an `event` goes with a `message`")
        if not (items := list(islice(self._stock(subject, preferred), count))):
            raise DoesNotApply("this model has no items to show", hint="give one with `sentence`")
        return items

    def _typed(self, subject: Subject) -> list[Item]:
        """Returns the items that were typed.

        A message with no sentence gets the one that the network says.
        """
        simulation, options = subject.simulation, self.options
        sentences, messages = options.sentence, options.message
        if messages and not (simulation.network.takes_messages or simulation.network.has_message_target):
            raise Mistake("this network takes no message")
        if not sentences:
            meant = [tracing.typed_message(simulation, message, options.event) for message in messages]
            return [Item(tracing.say(subject, message, limit=20), message) for message in meant]
        if len(messages) not in (0, 1, len(sentences)):
            raise Mistake("give one message for all the sentences, or one for each")
        paired = list(messages or [None]) * (1 if len(messages) > 1 else len(sentences))
        pairs = zip(sentences, paired, strict=True)
        return [
            tracing.typed_item(simulation, words, message, options.event, np.nan) for words, message in pairs
        ]

    def _stock(self, subject: Subject, preferred: str) -> Iterator[Item]:
        simulation, seen = simulation_of(subject), set()
        test, trained = self.test(simulation, preferred), [stage.corpus for stage in simulation.stages]
        for name in [test.corpus.name, *trained] if test else trained or list(simulation.corpora):
            for item in subject.sample(simulation.corpora[name]).items:
                hears = simulation.network.hears_words
                key = item.words if hears else repr((dict(item.columns), item.ticks))
                if key not in seen and (bool(item.words) == hears or simulation.network.graph.needs.forms):
                    seen.add(key)
                    yield item
            if seen:
                return

    @cached_property
    def _places(self) -> dict[tuple[str | None, ...], int]:
        return {(group.variant, *group.swept.values()): place for place, group in enumerate(self.groups)}

    def keys_of(self, path: str) -> dict[str, str]:
        """Returns a table's columns that tell groups apart, each with `variant` or its parameter."""
        sweep = self.run.manifest.sweep
        swept = list(self.outcome.tables[path])[len(KEYS) : len(KEYS) + len(sweep)]
        return {"variant": "variant", **dict(zip(swept, sweep, strict=True))}

    @cached_property
    def varied(self) -> list[str]:
        """The factors in which the groups differ, among `variant` and the swept parameters."""
        values = {"variant": {group.variant for group in self.groups}}
        values |= {name: {group.swept[name] for group in self.groups} for name in self.run.manifest.sweep}
        return [name for name, own in values.items() if len(own) > 1]

    def epoch_column(self, path: str, test: Test | None = None) -> Column | None:
        """Returns the column of a table that has the epochs, if the run counts them."""
        manifest, held = self.run.manifest, self.outcome.tables[path]
        theirs = [
            *manifest.sweep,
            *(name for group in manifest.groups for each in group.drawn[:1] for name in each),
        ]
        name = saved_name(EPOCH, (), held)
        if name is None or name in theirs or (test and name in test.columns):
            return None
        return EPOCH.but(name=name, renamed_from=EPOCH.name)

    def in_turn(self, test: Test) -> Test | None:
        """Returns the test as the first group has it in which it silences units in turn, if any does."""
        versions = (self.simulation(group).tests.get(test.name) for group in self.groups)
        return next((each for each in versions if each and each.turns), None)

    def table(self, path: str, columns: Collection[str], test: Test | None = None) -> pd.DataFrame:
        """Returns those columns of the chosen rows, with their keys and their places among `groups`.

        The columns are named as the `test` names them, whatever its file calls them. Of a test that
        silences units in turn they are the intact rows, unless the column `silenced` is asked for.
        """
        if test and (in_turn := self.in_turn(test)) and (silenced := str(in_turn.silenced)) not in columns:
            frame = self.table(path, [*columns, silenced], in_turn)
            return frame[frame[silenced].isna() | (frame[silenced] == INTACT)]
        manifest, held = self.run.manifest, list(self.outcome.tables[path])
        swept, known = held[len(KEYS) : len(KEYS) + len(manifest.sweep)], test.columns if test else {}
        saved = {key.name: name for key, name in zip(KEYS, held, strict=False)} | {
            name: name for name in swept
        }
        for name in columns:
            found = saved.get(name) or saved_name(
                known.get(name, Column(name, "condition")), known.values(), held
            )
            if found is None:
                raise DoesNotApply(f"this run did not save the column `{name}`")
            saved[name] = found
        read = self.run.frame(path, list(dict.fromkeys(saved.values())))
        frame = pd.DataFrame({name: read[own] for name, own in saved.items()}, copy=False)
        places = np.full(len(frame), -1)
        for cells, rows in frame.groupby(["variant", *swept], sort=False).indices.items():
            variant, *values = cells if isinstance(cells, tuple) else (cells,)
            settings = (
                next((each for each in written if same_setting(each, _written(value))), None)
                for written, value in zip(manifest.sweep.values(), values, strict=True)
            )
            places[rows] = self._places.get((str(variant), *settings), -1)
        frame[GROUP] = places
        subject = self.options.subject
        return frame[(places >= 0) & (subject is None or frame["subject"] == subject)]

    def at_checkpoint(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Returns the rows of the chosen checkpoint or each subject's last, less diverged subjects."""
        updates = frame["update"]
        if self.options.update is None:
            kept = updates == updates.groupby([frame[GROUP], frame["subject"]]).transform("max")
        elif not (kept := updates == self.options.update).any():
            hint = f"choose from {listing(sorted(updates.unique()), 'or')}"
            raise Mistake(f"this test did not run at update {self.options.update}", hint=hint)
        return self.without_diverged(frame[kept])

    def without_diverged(self, frame: pd.DataFrame) -> pd.DataFrame:
        if not self.outcome.failures:
            return frame
        for place, group in enumerate(self.groups):
            frame = frame[(frame[GROUP] != place) | frame["subject"].isin(self.subjects(group))]
        return frame


GROUP = " group"  # the space keeps it apart from users' columns, whose names are stripped


def _written(cell: object) -> str:
    return str(cell).lower() if isinstance(cell, bool | np.bool_) else str(cell)


def gives_messages(simulation: Simulation, test: Test | None) -> bool:
    """Whether a figure gives messages: as the test says, or else if training always had them."""
    if test is not None and test.options.stated_message is not None:
        return test.options.stated_message
    return simulation.network.takes_messages and not any(stage.no_message for stage in simulation.stages)


def with_gaps(values: Reals) -> Reals:
    """Returns the values in double precision, with NaN for each that no axis can hold."""
    values = values.astype(np.float64)
    return np.where(np.abs(values) < LARGEST, values, np.nan)


def drawable(values: pd.Series[float]) -> pd.Series[float]:
    return values[values.abs() < LARGEST]


def estimates(values: pd.Series[float], bounds: Bounds = UNBOUNDED) -> pd.DataFrame:
    """Returns the `mean`, `low`, `high` and count of the subjects' values under each label of the index."""
    from scipy.special import stdtrit

    # As `estimate`, for all labels at once
    kept = drawable(values)
    labels, label = np.unique(kept.index, return_inverse=True)
    own, count = kept.to_numpy(float), np.bincount(label)
    mean = np.bincount(label, own) / count
    with np.errstate(divide="ignore", invalid="ignore"):
        reach = stdtrit(count - 1, 0.975) * np.sqrt(
            np.bincount(label, (own - mean[label]) ** 2) / (count - 1) / count
        )
    is_bounded = np.bincount(label, (own < bounds[0]) | (own > bounds[1])) == 0
    low, high = (np.where(is_bounded, np.clip(end, *bounds), end) for end in (mean - reach, mean + reach))
    return pd.DataFrame({"mean": mean, "low": low, "high": high, "subjects": count}, labels)
