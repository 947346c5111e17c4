"""The test procedures. To add one, write a module like `cluster.py`, and list its options here."""

from __future__ import annotations

from connlang.procedures.cluster import Cluster
from connlang.procedures.comprehend import Comprehend
from connlang.procedures.decode import Decode
from connlang.procedures.predict import Predict
from connlang.procedures.produce import Produce
from connlang.procedures.respond import Respond
from connlang.procedures.similarity import Similarity
from connlang.semantics.options import by_kind

PROCEDURES = by_kind(Predict, Produce, Comprehend, Respond, Cluster, Decode, Similarity)
