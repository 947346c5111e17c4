"""The default of every option of both languages, as the checkers' signatures state it."""

from connlang import language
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
from connlang.procedures.lesions import Cut, Silence
from connlang.procedures.priming import Prime
from connlang.procedures.records import RECORDS
from connlang.procedures.registry import PROCEDURES
from connlang.procedures.wired.read_outs import OF_CYCLES
from connlang.study.figure_kinds import FIGURE_KINDS
from connlang.tables.lag import Lag

# `copy` and `columns` are each both a layer and a target, so a signature is named with its family.
FAMILIES = {
    "corpus": SOURCES.values(),
    "code": CODES.values(),
    "layer": LAYER_KINDS.values(),
    "target": TARGETS.values(),
    "test": PROCEDURES.values(),
    "statement": [
        LinkOptions,
        BindOptions,
        Defaults,
        Settle,
        Train,
        Subjects,
        Start,
        ResultOptions,
        ExpectOptions,
    ],
    "value": [
        *(Uniform, Normal, RateSchedule, Every, Epochs, Early, Prime, Range, Lag),
        *QUALIFIERS.values(),
        *(*RECORDS.values(), Draw, Cut, Silence),
        *(*OF_CYCLES, RowUnits, SymbolUnits, Cue, Boost),
    ],
    "statistic": STATISTICS.values(),
    "figure": FIGURE_KINDS.values(),
}
SIGNATURES = {
    f"{family} {each.signature.name}": each.signature
    for family, records in FAMILIES.items()
    for each in records
}
SIGNATURES |= {f"lang {each.name}": each for each in language.SIGNATURES.values()}


def names():
    return list(SIGNATURES)


def measure(name):
    """Each default as it would be written in a file; "required", or None for an option that may be absent."""
    return {option.name: option.default for option in SIGNATURES[name].options}
