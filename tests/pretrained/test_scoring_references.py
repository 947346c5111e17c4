"""GPT-2's surprisals against those of other people's programs."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from connlang.pretrained.conventions import Conventions
from tests.pretrained.support import needs_model
from tests.pretrained.tiny_models import passage

pytestmark = pytest.mark.slow
GPT2 = "openai-community/gpt2"


def reference(shared, name):
    path = shared / "reference" / "pretrained" / name
    if not path.exists():
        pytest.skip(f"the reference file {name} is absent")
    return pd.read_csv(path, sep="\t", quoting=3, keep_default_na=False)


def scored(table, conventions):
    sentences = table.groupby((table.position == 1).cumsum()).word.agg(" ".join)
    return np.concatenate(needs_model(GPT2).surprisals(list(map(passage, sentences)), conventions))


@pytest.mark.parametrize("column", ["plain", "corrected"])
def test_the_sentences_of_an_eye_tracking_corpus(shared, column):
    table = reference(shared, "gpt2-ucl.tsv")
    assert_allclose(scored(table, Conventions(corrected=column == "corrected")), table[column], atol=0.002)


def test_published_garden_paths(shared):
    table = reference(shared, "gpt2-sap.tsv")
    bits = scored(table, Conventions(corrected=False, space=True))
    assert_allclose(bits, table.surprisal / math.log(2), atol=0.002)


def test_the_revision_is_a_commit():
    assert re.fullmatch("[0-9a-f]{40}", needs_model(GPT2).revision)


def test_the_end_of_a_text_in_a_stimulus_stays_text():
    bits = needs_model(GPT2).surprisals([("Stop", "<", "|", "end", "of", "text", "|", ">")], Conventions())
    assert (bits[0] > 0).all()
