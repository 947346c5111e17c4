"""The default of every option of both languages, as the checkers' signatures state it."""

from connlang import language
from connlang.model import option_types, signatures
from connlang.model.network.layer_kinds import LAYER_KINDS
from connlang.model.protocol.expectations import EXPECT, RESULT, STATISTICS
from connlang.model.protocol.published import QUALIFIERS

# `copy` and `columns` are each both a layer and a target, so a signature is named with its family.
FAMILIES = {
    "corpus": signatures.SOURCES.values(),
    "layer": [kind.signature for kind in LAYER_KINDS.values()],
    "target": signatures.TARGETS.values(),
    "test": signatures.PROCEDURES.values(),
    "statement": [
        signatures.LINK,
        signatures.BIND,
        signatures.DEFAULTS,
        signatures.TRAIN,
        signatures.SUBJECTS,
        signatures.START,
        RESULT,
        EXPECT,
    ],
    "value": [
        *(option_types.UNIFORM, option_types.NORMAL, option_types.SCHEDULE),
        *(signatures.EVERY, signatures.EPOCHS, signatures.EARLY, signatures.PRIME),
        *QUALIFIERS,
        *signatures.RECORDS.values(),
        *signatures.LESIONS.values(),
    ],
    "statistic": STATISTICS.values(),
    "lang": language.SIGNATURES.values(),
}
SIGNATURES = {f"{family} {each.name}": each for family, members in FAMILIES.items() for each in members}


def names():
    return list(SIGNATURES)


def measure(name):
    """Each default as it would be written in a file; "required", or None for an option that may be absent."""
    return {option.name: option.default for option in SIGNATURES[name].options}
