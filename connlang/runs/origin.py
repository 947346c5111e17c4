"""The run that a `start` statement names, as a source of weights."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from connlang.base.errors import Mistake, counted, listing
from connlang.base.files import spelt_paths
from connlang.ir.arrays import Reals
from connlang.model.check import Origin, Simulation
from connlang.model.includes import BASE
from connlang.model.network.lowering import LoweredNetwork
from connlang.runs.store.folder import RunFolder
from connlang.runs.store.manifest import Group, Taken
from connlang.runs.store.reader import SavedRun
from connlang.training.transfer import Transfer


def origin_folder(origin: Origin) -> Path | None:
    """The run folder beside the model's file or else, since runs are saved there, in the working folder."""
    name = origin.run
    paths = (path for folder in (origin.folder, Path()) for path in spelt_paths(folder, name))
    return next((path for path in paths if RunFolder(path).holds_run()), None)


class OriginRun:
    """The run that a `start` names.

    It raises a mistake, at the `start` statement, for whatever the other run cannot give.
    """

    def __init__(self, simulation: Simulation) -> None:
        assert simulation.origin is not None
        self._options, self._network = simulation.origin.options, simulation.network
        self._name = simulation.origin.run
        if (path := origin_folder(simulation.origin)) is None:
            hint = "train that run first, with `--out` to name its folder"
            raise Mistake(f"there is no run folder `{self._name}`", self._options.span_of("from"), hint)
        with self._at("from"):
            self._run = SavedRun(path)
            self._failures = self._run.outcome.failures
        self._group = self._chosen_group(simulation.variant)
        with self._at("from"):
            self._transfer = Transfer(self._run.simulation(self._group).network, simulation.network)
            if not any(self._transfer.taken.values()):
                hint = "links are matched by the names of their layers, and units by their labels"
                raise Mistake(f"no weight of `{self._name}` fits this network", hint=hint)

    @contextmanager
    def _at(self, option: str) -> Iterator[None]:
        try:
            yield
        except Mistake as mistake:
            found = mistake.diagnostics[0]
            raise Mistake(
                f"cannot start: {found.message}", self._options.span_of(option), found.hint
            ) from None

    def _chosen_group(self, own_variant: str) -> Group:
        manifest, named = self._run.manifest, self._options.variant
        variants = list(dict.fromkeys(group.variant for group in manifest.groups))
        fitting = [name for name in (own_variant, BASE) if name in variants] or variants
        with self._at("variant"):
            if not named and fitting is variants and len(variants) > 1:
                raise Mistake(f"`{self._name}` has {listing(variants)}", hint="choose one with `variant=`")
            variant = self._run.group(named.name if named else fitting[0]).variant
        swept = {name.name: str(value) for name, value in self._options.swept.items()}
        with self._at("swept"):
            group = self._run.group(variant, swept)
            for name, values in manifest.sweep.items():
                if name not in swept and len(values) > 1:
                    hint = f"choose a value, as in `swept=[{name}={values[0]}]`"
                    raise Mistake(f"`{name}` was swept in `{self._name}`", hint=hint)
        return group

    def update(self, subject: int) -> int:
        """The checkpoint from which that subject starts."""
        group, wanted = self._group, self._options.update
        with self._at("from"):
            if subject > group.subjects:
                hint = f"give it more, with `--extend --subjects {subject}`, or train fewer here"
                raise Mistake(f"`{self._name}` has only {counted(group.subjects, 'subject')}", hint=hint)
            number = self._run.manifest.groups.index(group)
            if wanted is None and any(
                (each.group, each.subject) == (number, subject) for each in self._failures
            ):
                hint = "name a checkpoint before that, with `update=`"
                raise Mistake(f"subject {subject} of `{self._name}` diverged", hint=hint)
        with self._at("update"):
            if wanted is not None and wanted not in (
                saved := self._run.checkpoints(group, subject).updates()
            ):
                message = f"subject {subject} of `{self._name}` has no checkpoint at update {wanted:,}"
                raise Mistake(message, hint=f"choose from {listing(saved, 'or')}")
            return self._run.last_update(group, subject) if wanted is None else int(wanted)

    def weights(self, subject: int, network: LoweredNetwork) -> dict[str, Reals]:
        """`network` is that subject's own, which may differ from the first's by drawn parameters."""
        update = self.update(subject)
        with self._at("from"):
            old = self._run.subject(self._group, subject, update, "numpy")
            is_like_first = network is self._network and not self._group.drawn
            return (self._transfer if is_like_first else Transfer(old.simulation.network, network)).weights(
                old.state
            )

    def taken(self, subjects: int) -> Taken:
        self.update(subjects)
        updates = tuple(map(self.update, range(1, subjects + 1)))
        links = {name: (n, self._network.learned_weights(name)) for name, n in self._transfer.taken.items()}
        return Taken(self._name, self._group.label, updates, links, self._transfer.unused)
