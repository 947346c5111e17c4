"""The `Procedure` that runs each kind of test."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from connlang.evaluation.procedures.cluster import Clustering
from connlang.evaluation.procedures.comprehend import Comprehension
from connlang.evaluation.procedures.predict import Prediction
from connlang.evaluation.procedures.predict_patterns import PatternPrediction
from connlang.evaluation.procedures.predict_words import WordPrediction
from connlang.evaluation.procedures.procedure import Procedure
from connlang.evaluation.procedures.produce import Production
from connlang.evaluation.procedures.respond import Responding
from connlang.evaluation.procedures.word_rows import WordRows
from connlang.model.protocol.predict import Predict
from connlang.model.protocol.procedures import Cluster, Comprehend, Respond
from connlang.model.protocol.produce import Produce
from connlang.model.protocol.tests import Test, TestOptions
from connlang.training.subject import Subject


def _prediction(test: Test, subject: Subject) -> Prediction:
    network = subject.simulation.network
    assert isinstance(test.options, Predict)
    if (target := test.options.scored(network)) and target.layer == network.output:
        return WordPrediction(test, subject)
    return WordRows(test, subject) if network.hears_words else PatternPrediction(test, subject)


PROCEDURE_OF: Mapping[type[TestOptions], Callable[[Test, Subject], Procedure[Any]]] = {
    Predict: _prediction,
    Produce: Production,
    Comprehend: Comprehension,
    Respond: Responding,
    Cluster: Clustering,
}
