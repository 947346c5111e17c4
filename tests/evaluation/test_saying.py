"""Messages that are said side by side come out as they do one at a time."""

import warnings

import pytest

import connlang
from connlang.evaluation import tracing

MODEL = """
corpus heard = generate("animals", language=english, items=100)
layer input = previous_word()
layer context = copy(hidden)
layer hidden = tanh(20)
layer roles = logistic(@roles)
layer concepts = tanh(@concepts)
layer output = softmax(@words)
link input, context -> hidden -> output
link hidden -> roles
bind roles -> concepts (weight=4)
link concepts -> output
target output = next_word()
train (on=heard, updates=3000, rate=0.05{restart})
"""
MESSAGES = [
    "ACTION=EATS AGENT=CAT PATIENT=CAKE",
    "ACTION=CHASES AGENT=DOG PATIENT=GIRL",
    "ACTION=CHASES AGENT=GIRL PATIENT=CAT",
]


@pytest.mark.parametrize("restart", ["", ", order=fixed, restart=never"])
def test_no_sentence_depends_on_the_others(restart, backend):
    network = connlang.loads(MODEL.format(restart=restart)).network(backend=backend)
    network.train()
    subject = network._subject
    messages = [tracing.typed_message(subject.simulation, each, None) for each in MESSAGES]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", connlang.ConnlangWarning)  # that a sentence was stopped
        alone = [tracing.say(subject, each, 12) for each in messages]
    assert len(set(alone)) == len(MESSAGES)
    assert tracing.say_each(subject, messages, 12) == alone
