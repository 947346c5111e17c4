"""One simulated subject: its corpora, its executor and its weights."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from connlang.base.seeds import Seed, normal_draws
from connlang.executors import executor_for
from connlang.ir.arrays import Reals
from connlang.ir.dataset import Dataset
from connlang.ir.graph import Weights
from connlang.model.data.codes import Seeds
from connlang.model.data.sources import CorpusSample, CorpusSource, subject_seed
from connlang.model.network.lowering import Clamps
from connlang.model.network.wiring import Initialiser
from connlang.model.trainable import Trainable
from connlang.training.fingerprints import CorpusSummary
from connlang.training.head_start import HeadStart
from connlang.training.position import Position
from connlang.training.saved_draws import KeptScores, SavedDraws
from connlang.training.transfer import give


class Subject:
    """One simulated participant.

    All that is random about it follows from `seed` and `number`, or comes with its `head_start`.

    A subject of a saved run has `saved` draws. `reached` has the stage that made its latest update, and that
    stage's count of updates; it is None where no training has begun. `position` is that of its weights.
    `kept_scores` gives the numbers that its run keeps of a pretrained model.
    """

    def __init__(
        self,
        simulation: Trainable,
        seed: int,
        number: int,
        backend: str,
        dtype: str,
        head_start: HeadStart | None = None,
        saved: SavedDraws | None = None,
    ) -> None:
        self.simulation, self.number, self.backend, self.dtype = simulation, number, backend, dtype
        self.common_seed, self.seed = Seed(seed), subject_seed(seed, number)
        self.executor = executor_for(simulation.network.ir, backend, dtype)
        self.state = self.executor.new_state()
        self.saved = saved
        self.kept_scores: KeptScores = lambda key: None
        self.encoder = replace(simulation.encoder, seeds=code_seeds(seed, number, head_start))
        self.prior_corpora = head_start.corpora if head_start else ()
        self.prior_texts = head_start.texts if head_start else {}
        self.position = Position()
        self.reached: tuple[int, int] | None = None
        self._dataset: dict[CorpusSource, Dataset] = {}
        self._summaries: dict[CorpusSource, CorpusSummary] = {}
        origin = self.common_seed if simulation.same_weights else self.seed
        for weights in simulation.network.weights:
            start = simulation.network.starts[weights.name]
            self.state.view(weights.name)[:] = _initial(weights, start, origin.at("weights", weights.name))
        for name, code in simulation.network.word_codes.items():
            vocabulary = simulation.vocabulary
            self.state.view(name)[:] = vocabulary.codes[code].vectors(
                vocabulary.units.words, self.encoder.seeds
            )
        if head_start:
            give(head_start.weights, self.state)

    @property
    def clamps(self) -> Clamps:
        """The clamps of the stage that made the latest update, which hold in tests too."""
        stages = self.simulation.stages
        return stages[self.reached[0]].clamp if self.reached and stages else ()

    def sample(self, corpus: CorpusSource) -> CorpusSample:
        return corpus.sample(self.common_seed.root, self.number)

    def dataset(self, corpus: CorpusSource) -> Dataset:
        if corpus not in self._dataset:
            self._dataset[corpus] = self.encoder.encode(self.sample(corpus).items, corpus.span)
        return self._dataset[corpus]

    def summary(self, corpus: CorpusSource) -> CorpusSummary:
        if corpus not in self._summaries:
            saved = self.saved.summary(corpus) if self.saved else None
            self._summaries[corpus] = saved or CorpusSummary.of(
                self.sample(corpus).items, self.dataset(corpus)
            )
        return self._summaries[corpus]


def code_seeds(seed: int, subject: int, head_start: HeadStart | None) -> Seeds:
    """Returns the seeds and vectors that settle a subject's random codes."""
    return Seeds(Seed(seed), subject_seed(seed, subject), head_start.vectors if head_start else {})


def _initial(weights: Weights, start: Initialiser, seed: Seed) -> Reals:
    # The product and the sum are two steps, since some builds of NumPy's `uniform` round them as one.
    if start.distribution == "uniform":
        values = seed.stream().random(weights.shape) * (2 * start.spread) - start.spread
    elif start.distribution == "normal":
        values = normal_draws(seed.stream(), weights.shape) * start.spread
    else:
        values = np.full(weights.shape, start.spread, float)
    values += start.added
    values[list(weights.omitted)] = 0
    return values
