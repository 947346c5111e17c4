"""Every statistic, by the name that a file calls it."""

from __future__ import annotations

from collections.abc import Mapping

from connlang.claims.statistic import Statistic
from connlang.claims.statistics import (
    consistency,
    cor,
    effect,
    fitted,
    largest_rise,
    lower,
    mean,
    of_claims,
    rmsd,
    spearman,
    throughout,
)
from connlang.semantics.options import Options, by_kind

OF_ROWS: Mapping[str, type[Statistic]] = by_kind(
    mean.Mean,
    mean.Count,
    throughout.Throughout,
    cor.Cor,
    spearman.Spearman,
    consistency.Consistency,
    fitted.Slope,
    fitted.DeltaLoglik,
    lower.Lower,
    effect.Effect,
    effect.Interaction,
    rmsd.Rmsd,
    largest_rise.LargestRise,
)
OF_CLAIMS = by_kind(of_claims.Reliable, of_claims.Share, of_claims.First)
STATISTICS: Mapping[str, type[Options]] = {**OF_ROWS, **OF_CLAIMS}
