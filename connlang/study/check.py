"""The checker's driver: from a file to a simulation for each of its variants."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePath

from connlang.base.errors import Diagnostic, Diagnostics, Mistake, Span, suggest
from connlang.base.files import File, Files
from connlang.claims.check import check_claim
from connlang.claims.claim import Claim
from connlang.claims.tested import Tested
from connlang.model.data.corpora import CorpusCache
from connlang.model.includes import BASE, IncludeResolver
from connlang.model.scope import Scope
from connlang.model.settings import Settings
from connlang.procedures.checking import (
    check_file_name,
)
from connlang.study.claims import results_of_variants, warn_of_missed_checkpoints
from connlang.study.figures import DeclaredFigure, FigureChecker
from connlang.study.parameters import variant_scopes
from connlang.study.simulation import Simulation
from connlang.study.variant import VariantChecker


@dataclass(frozen=True, eq=False)
class Study:
    """A whole model file under one choice of settings. The plain model is the first of the `simulations`.

    `sweep` has the values of each `sweep` statement whose parameter was not set. The simulations have the
    first of them.
    """

    file: File
    simulations: Mapping[str, Simulation]
    claims: tuple[Claim, ...]
    warnings: tuple[Diagnostic, ...]
    sweep: Mapping[str, tuple[str, ...]]
    figures: Mapping[str, DeclaredFigure]

    @property
    def name(self) -> str:
        return PurePath(self.file.key).stem

    def title(self, simulation: Simulation) -> str:
        """Returns the file's name, with the variant's unless that is `base`."""
        return self.name if simulation.variant == BASE else f"{self.name}: {simulation.variant}"

    def simulation(self, variant: str) -> Simulation:
        """Returns that variant. `base` is the plain model, whatever its name."""
        if variant == BASE:
            return next(iter(self.simulations.values()))
        if variant not in self.simulations:
            raise Mistake(f"there is no variant `{variant}`", hint=suggest(str(variant), self.simulations))
        return self.simulations[variant]


def check_study(
    file: File,
    files: Files,
    settings: Settings,
    corpus_cache: CorpusCache | None = None,
    seed: int = 1,
    subject: int = 1,
    variants: Collection[str] = (),
) -> Study:
    """Checks a file with that subject's drawn parameters, and raises all of its mistakes at once.

    If `variants` are named, the study has only those and the plain model. It keeps the claims about the
    others, so that a run can say that they were not checked.
    """
    checker = StudyChecker(files, corpus_cache or CorpusCache(), may_draw=True)
    return checker.check(file, settings, seed, subject, variants)


def check_each_value(file: File, files: Files, settings: Settings, corpus_cache: CorpusCache) -> Study:
    """Checks a file under each value that it sweeps, beside the first values of its other sweeps.

    The study that is returned has the first values, and the warnings of all.
    """
    first = check_study(file, files, settings, corpus_cache)
    warnings = list(first.warnings)
    for name, values in first.sweep.items():
        for value in values[1:]:
            warnings += check_study(file, files, {**settings, name: value}, corpus_cache).warnings
    return replace(first, warnings=tuple({str(each): each for each in warnings}.values()))


class StudyChecker:
    """The checker of a whole file. When `check` raises, `variants` and `diagnostics` keep what it had found.

    Without `may_draw`, it leaves out the one check that needs a corpus's items: that each has its units.
    """

    def __init__(self, files: Files, corpus_cache: CorpusCache, may_draw: bool) -> None:
        self.diagnostics = Diagnostics()
        self.variants: dict[str, VariantChecker] = {}
        self._resolver = IncludeResolver(files, self.diagnostics)
        self._corpus_cache, self._may_draw = corpus_cache, may_draw

    def check(
        self, file: File, settings: Settings, seed: int = 1, subject: int = 1, variants: Collection[str] = ()
    ) -> Study:
        by_variant = self._resolver.by_variant(file)
        start = Span(next(iter(self._resolver.file_of)), 1)
        scopes = variant_scopes(by_variant, settings, self._resolver, seed, subject)
        left_out = _left_out(list(by_variant), variants)
        for name, scope in scopes.items():
            if name not in left_out:
                with self.diagnostics.gather():
                    self.variants[name] = VariantChecker(scope, self._corpus_cache, start, self._may_draw)
        tested = {name: self.variants[name].tested if name in self.variants else None for name in by_variant}
        if plain := next(iter(tested.values())):
            for name in left_out & scopes.keys():
                tested[name] = Tested(scopes[name], plain.vocabulary, plain.tests, is_left_out=True)
        written = self._check_claims(scopes, tested)
        self.diagnostics.raise_errors()
        claims = written + results_of_variants(by_variant, written, tested)
        plain_scope = next(iter(scopes.values()))
        figures = FigureChecker(plain_scope, tested, self.variants, claims).check(self.diagnostics)
        self.diagnostics.raise_errors()
        simulations = {name: checker.simulation(name) for name, checker in self.variants.items()}
        warn_of_missed_checkpoints(written, simulations, self.diagnostics)
        _check_shared_files(simulations.values())
        sweeps = next(iter(by_variant.values())).sweeps
        sweep = {name: tuple(values) for name, values in sweeps.items() if name not in settings}
        return Study(file, simulations, tuple(claims), self.diagnostics.warnings, sweep, figures)

    def _check_claims(self, scopes: Mapping[str, Scope], tested: Mapping[str, Tested | None]) -> list[Claim]:
        """Checks each variant's claims. That is its last check, so its diagnostics are passed on here."""
        claims, told, plain = list[Claim](), set[tuple[str, str]](), next(iter(tested))
        for name, scope in scopes.items():
            if tested[name] is None:
                continue
            for expect in scope.statements.expects:
                with scope.diagnostics.gather():
                    claims += check_claim(expect, name, tested)
            if name in self.variants:
                suffix = "" if name == plain else f" (in the variant `{name}`)"
                _pass_on(scope.diagnostics, suffix, told, self.diagnostics)
        return claims


def _left_out(names: Sequence[str], chosen: Collection[str]) -> set[str]:
    """Returns the variants that need no check. The first is the plain model, which always does.

    If a name is misspelt, none is left out, so that the hint can be any of them.
    """
    return set(names[1:]) - set(chosen) if chosen and set(chosen) <= {BASE, *names} else set()


def _check_shared_files(simulations: Iterable[Simulation]) -> None:
    """Refuses tests of different variants whose names would lead to one file."""
    tests = {name: test for simulation in simulations for name, test in simulation.tests.items()}
    for index, (name, test) in enumerate(tests.items()):
        check_file_name(name, islice(tests, index), test.options.span)


def _pass_on(found: Diagnostics, suffix: str, told: set[tuple[str, str]], diagnostics: Diagnostics) -> None:
    """Adds a variant's diagnostics, with the suffix that names it, unless an earlier variant had them."""
    diagnostics.failures += found.failures
    for diagnostic in found.errors + found.warnings:
        if (key := (str(diagnostic.span), diagnostic.message)) not in told:
            told.add(key)
            diagnostics.add(replace(diagnostic, message=diagnostic.message + suffix))
