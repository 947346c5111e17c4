"""The baselines that a test can `record`."""

from __future__ import annotations

from connlang.baselines.baseline import BaselineOptions
from connlang.baselines.ngram import Ngram
from connlang.baselines.pretrained import Pretrained

BASELINES: tuple[type[BaselineOptions], ...] = (Ngram, Pretrained)
