"""What each bundled study finds at a hundredth of its size: losses, weights, tests and every `result`."""

import pandas as pd

import connlang
from tests.pins.models import FIRST_LOSSES, checksum, outcome, rounded
from tests.pins.stored import ROOT

SCALE = 0.01
# Ten epochs of this LSTM make a difference in the last bit grow to the fifth digit, so it gets two.
SMALLER = {"weiss2018": 0.002}
SUBJECTS = 2  # the fewest with which a claim can be judged


def names():
    return [path.stem for path in sorted(ROOT.glob("models/studies/*.conn"))]


def small_run(name):
    model = connlang.load(name, scale=SMALLER.get(name, SCALE))
    return model.train(subjects=SUBJECTS, seed=1, dtype="float64", jobs=1)


def measure(name):
    return pins_of(small_run(name))


def pins_of(run):
    """Returns the first subject's first losses and last weights, and both subjects' tests and results."""
    found = {}
    for variant, log in run.training[run.training.subject == 1].groupby("variant", observed=True, sort=False):
        for layer, losses in log.dropna(subset="loss").groupby("layer", observed=True).loss:
            found[f"{variant}: losses of {layer}"] = rounded(losses[:FIRST_LOSSES])
        found[f"{variant}: weights"] = rounded([checksum(run.network(variant=variant).weights)])
    for test, table in run.tests.items():
        for variant, rows in table.groupby("variant", observed=True, sort=False):
            found[f"{variant}: test {test}"] = outcome(rows)
    for row in run.results.itertuples():
        found[f"{row.variant}: result {row.result}"] = "none" if pd.isna(row.value) else rounded([row.value])
    return found
