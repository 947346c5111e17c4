"""Runs a test, and keeps what it has to tell the user."""

from connlang.api.common import frame_of
from connlang.experiments.examiner import Examination


def examination(network, test="t"):
    participant = network._participant
    return Examination(participant.simulation.tests[test], participant)


def examined(network, test="t"):
    """The table, and the notices."""
    made = examination(network, test)
    return frame_of(made.run()), made.notices


def told(notices, words):
    """The number of rows in the notices that have these words."""
    return sum(rows for text, rows in notices.items() if words in text)


def warnings_of(network, test="t"):
    return [warning.message for warning in examination(network, test).warnings()]
