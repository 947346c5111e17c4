"""A checked model file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from connlang.api.calls import check_by_name, check_progress, check_switch, checked
from connlang.api.common import Displayed, PathLike, ScratchFolder, as_path, names, path_text
from connlang.api.display import model_text, network_facts
from connlang.api.network import Network
from connlang.api.run import Run, write_figures
from connlang.base import limits
from connlang.base.errors import Mistake, warn
from connlang.base.files import File, Files
from connlang.base.whole_numbers import check_seed, whole_number
from connlang.executors import usable_backend
from connlang.model.data.corpora import CorpusCache
from connlang.model.includes import BASE
from connlang.model.settings import as_text
from connlang.runs.launch import completed_order, launch, mode_of
from connlang.runs.origin import OriginRun
from connlang.runs.own_sources import open_model
from connlang.runs.spec import RunRequest, RunSpec
from connlang.runs.store.folder import RunFolder
from connlang.study.check import check_each_value, check_study
from connlang.training.subject import Subject

if TYPE_CHECKING:
    from connlang.figures.drawing.style import Picture


@checked
def load(model: PathLike, /, **parameters: object) -> Model:
    """A `.conn` file or a bundled model, with any of its `param`s changed."""
    return Model(*open_model(path_text(model)), parameters)


@checked
def loads(text: str, /, **parameters: object) -> Model:
    """A model given as text. The files that it names are relative to the working folder."""
    if not isinstance(text, str):
        raise Mistake(f"a model's text is needed here, not {type(text).__name__}")
    if re.fullmatch(r"[^\n#=]*\.conn", text):
        raise Mistake("`loads` takes a model's text, not a file's name", hint="use `connlang.load`")
    files = Files()
    return Model(files.typed("model.conn", text), files, parameters)


class Model(Displayed, made_by="connlang.load"):
    """Made by `connlang.load` or `connlang.loads`. It holds its files as they were when it was loaded."""

    def __init__(self, file: File, files: Files, parameters: Mapping[str, object]) -> None:
        self._files, self._corpus_cache = files, CorpusCache()
        self._settings = {name: as_text(value) for name, value in parameters.items()}
        self._study = check_each_value(file, files, self._settings, self._corpus_cache)
        warn(self._study.warnings)

    @property
    def name(self) -> str:
        return self._study.name

    @property
    def variants(self) -> tuple[str, ...]:
        return tuple(self._study.simulations)

    def describe(self, variant: str = BASE) -> dict[str, Any]:
        """Layers, links, weight counts, inventories and the columns of each test, as plain data."""
        return network_facts(self._study.simulation(str(variant)))

    def diagram(self, variant: str = BASE) -> Picture:
        """The layers and what joins them, as a matplotlib Figure."""
        from connlang.figures.diagram.diagram import diagram

        simulation = self._study.simulation(str(variant))
        return diagram(simulation.network, self._study.title(simulation))

    def network(
        self,
        seed: int = 1,
        *,
        subject: int = 1,
        variant: str = BASE,
        backend: str = "native",
        dtype: str = "float32",
    ) -> Network:
        """An untrained network: the one with which that subject begins in a run of that seed."""
        number = whole_number(subject, "the subject", 1, limits.SUBJECTS)
        simulation = self._study.simulation(str(variant))
        if simulation.drawn:
            check = partial(check_study, self._study.file, self._files, self._settings, self._corpus_cache)
            study = check(check_seed(seed), number, [simulation.variant])
            simulation = study.simulation(str(variant))
        start = OriginRun(simulation).head_start(number, simulation.network) if simulation.origin else None
        return Network(
            Subject(simulation, check_seed(seed), number, usable_backend(backend), _dtype(dtype) or "", start)
        )

    def train(
        self,
        subjects: int | None = None,
        seed: int | None = None,
        *,
        variant: str | Iterable[str] | None = None,
        sweep: Mapping[str, Iterable[object]] | None = None,
        out: PathLike | None = None,
        resume: bool = False,
        extend: bool = False,
        overwrite: bool = False,
        backend: str | None = None,
        dtype: str | None = None,
        jobs: int | None = None,
        client: Any = None,
        progress: Callable[[float, int], None] | None = None,
    ) -> Run:
        """Trains and tests every variant, or those named, under each combination of the swept values.

        By default the seed is 1, the back end is native in float32, and all cores work. With no `out`, the
        run's folder lasts as long as the `Run`, and `Run.save` keeps it. `client` is a Dask client or a
        scheduler's address. `progress` is told how many subjects are done, of how many. `extend` adds to
        the finished run in `out` what it lacks.
        """
        if sweep is not None:
            check_by_name("sweep", sweep, '{"hidden_size": [5, 10]}')
        check_switch("resume", resume)
        check_switch("extend", extend)
        check_switch("overwrite", overwrite)
        check_progress(progress)
        mode = mode_of(resume, extend, overwrite)
        if mode in ("resume", "extend") and out is None:
            done = "extended" if extend else "resumed"
            raise Mistake(f"only a run with a folder can be {done}", hint="name it with `out=`")
        scratch = ScratchFolder() if out is None else None
        folder = RunFolder(scratch.path if scratch else as_path(out or ""))
        request = RunRequest(
            seed, subjects, self._settings, _sweep(sweep or {}), names(variant), backend, _dtype(dtype)
        )
        request = completed_order(request, mode, folder, self._study.file, self._files)
        spec = RunSpec.ordered(self._study.file, self._files, request, self._corpus_cache)
        told = set(map(str, self._study.warnings))
        warn(warning for warning in spec.warnings if str(warning) not in told)
        launch(spec, folder, mode, jobs=jobs, client=client, progress=progress)
        run = Run(folder.path, scratch)
        warn(run._saved.outcome.warnings)
        warn(f"warning: {failure}" for failure in run.failures[:1])
        if out is not None:
            write_figures(run._saved)
        return run

    def __str__(self) -> str:
        return model_text(self._study, BASE)


def _dtype(dtype: Any) -> str | None:
    return dtype if isinstance(dtype, str | None) else getattr(dtype, "__name__", str(dtype))


def _sweep(sweep: Mapping[str, Iterable[object]]) -> dict[str, tuple[str, ...]]:
    if not all(isinstance(each, Iterable) and not isinstance(each, str) for each in sweep.values()):
        raise Mistake('a sweep is a list of values for each parameter, such as {"hidden_size": [5, 10]}')
    return {name: tuple(map(as_text, values)) for name, values in sweep.items()}
