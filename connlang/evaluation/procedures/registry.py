"""The `Procedure` that runs each kind of test."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from connlang.evaluation.procedures.cluster import Clustering
from connlang.evaluation.procedures.predict import Prediction
from connlang.evaluation.procedures.predict_patterns import PatternPrediction
from connlang.evaluation.procedures.predict_words import WordPrediction
from connlang.evaluation.procedures.procedure import Procedure
from connlang.evaluation.procedures.produce import Production
from connlang.model.protocol.procedures import Cluster, Predict, Produce
from connlang.model.protocol.tests import Test, TestOptions
from connlang.training.subject import Subject


def _prediction(test: Test, subject: Subject) -> Prediction:
    if subject.executor.graph.output:
        return WordPrediction(test, subject)
    return PatternPrediction(test, subject)


PROCEDURE_OF: Mapping[type[TestOptions], Callable[[Test, Subject], Procedure[Any]]] = {
    Predict: _prediction,
    Produce: Production,
    Cluster: Clustering,
}
