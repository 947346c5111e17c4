"""Every options record of the model language, in the groups and the order of the manual's reference."""

from __future__ import annotations

from collections.abc import Mapping

from connlang.claims.check import ExpectOptions, ResultOptions
from connlang.claims.published import QUALIFIERS
from connlang.claims.statistics.registry import STATISTICS
from connlang.model.data.code_options import CODES
from connlang.model.data.settling import Settle
from connlang.model.data.source_options import SOURCES
from connlang.model.drawn import Draw
from connlang.model.network.layer_kinds import LAYER_KINDS
from connlang.model.network.link_options import BindOptions, Defaults, LinkOptions
from connlang.model.network.target_options import TARGETS
from connlang.model.network.wired.inventory import RowUnits, SymbolUnits
from connlang.model.network.wired.pulses import Boost, Cue
from connlang.model.option_types import Normal, Range, RateSchedule, Uniform
from connlang.model.training_options import Early, Epochs, Every, Start, Subjects, Train
from connlang.procedures import records
from connlang.procedures.lesions import Cut, Silence
from connlang.procedures.priming import Prime
from connlang.procedures.registry import PROCEDURES
from connlang.procedures.wired.read_outs import OF_CYCLES
from connlang.semantics.options import Options
from connlang.study.figure_kinds import FIGURE_KINDS
from connlang.tables.lag import Lag

RECORDS: Mapping[str, tuple[type[Options], ...]] = {
    "Parameters": (Draw,),
    "Corpora": tuple(SOURCES.values()),
    "Codes": tuple(CODES.values()),
    "Layers": (*LAYER_KINDS.values(), Range, RowUnits, SymbolUnits, Cue, Boost),
    "Links and initial weights": (LinkOptions, BindOptions, Defaults, Uniform, Normal),
    "Targets": tuple(TARGETS.values()),
    "Training": (Settle, Train, RateSchedule, Every, Epochs, Early, Subjects, Start),
    "Tests": tuple(PROCEDURES.values()),
    "Within a test": (Prime, *records.RECORDS.values(), *OF_CYCLES, Cut, Silence),
    "In `result` and `expect`": (
        ResultOptions,
        ExpectOptions,
        *STATISTICS.values(),
        Lag,
        *QUALIFIERS.values(),
    ),
    "Figures": tuple(FIGURE_KINDS.values()),
}
