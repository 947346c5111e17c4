"""Networks written twice: in the model language, and as equations for `autograd` to differentiate.

The equations use no code of connlang. Each network has `tick(w, item, t, past)`, which gives the layers'
values and the losses at tick t. `past` has the values of the earlier ticks, and `w` the weights by name.
"""

import json
from collections.abc import Callable
from typing import NamedTuple

import autograd.numpy as np
from autograd.tracer import getval as constant


class Network(NamedTuple):
    """`text` has a corpus `items` and no stage. `items` has the same items, as arguments of `trace`."""

    text: str
    items: list
    tick: Callable

    def ticks(self, item):
        return len(item["sentence"].split()) if isinstance(item["sentence"], str) else 1


def logistic(net):
    # y = 1 / (1 + exp(-net))
    return 1 / (1 + np.exp(-net))


def softmax(net):
    # y = exp(net) / Σ exp(net)
    return np.exp(net) / np.sum(np.exp(net))


def relu(net):
    # y = max(net, 0)
    return np.maximum(net, 0)


def winner(y):
    # All but the largest unit are 0, but error passes to every unit.
    return y - constant(y) * (np.arange(len(y)) != np.argmax(constant(y)))


def divergence(y, t):
    # E = Σ t ln(t / y), where 0 ln 0 = 0
    return np.sum(t * (np.log(np.where(t > 0, t, 1)) - np.log(y)))


def cross_entropy(y, t):
    # E = Σ t ln(t / y) + (1 - t) ln((1 - t) / (1 - y))
    return divergence(y, t) + divergence(1 - y, 1 - t)


def squared(y, t):
    # E = ½ Σ (y - t)²
    return np.sum((y - t) ** 2) / 2


def net_input(w, target, **sources):
    # net = bias + Σ x W
    return w.get(f"bias->{target}", 0) + sum(np.dot(x, w[f"{name}->{target}"]) for name, x in sources.items())


def earlier(past, layer, delay, reset):
    return past[-delay][layer] if len(past) >= delay else reset


def one_hot(units, name):
    return np.array([float(unit == name) for unit in units])


def table(rows):
    values = [list(row.values()) for row in rows]
    return f"corpus items = table(columns={json.dumps(list(rows[0]))}, rows={json.dumps(values)})"


# A feed-forward network with each activation, and each loss on each activation that takes it.

PATTERNS = [
    {"a": 0.3, "b": -1.2, "p": 1, "q": 0, "s": -1},
    {"a": -0.7, "b": 0.4, "p": 0.25, "q": 0.75, "s": 1},
    {"a": 1.5, "b": 0.9, "p": 0.7, "q": 0.6, "s": 1},
    {"a": -0.2, "b": -0.5, "p": 0, "q": 1, "s": -1},
]
FEED_FORWARD = """
layer input = columns("a", "b")
layer h1 = logistic(3)
layer h2 = tanh(3)
layer h3 = relu(5)
layer h4 = softmax(3)
layer h5 = linear(3)
layer pairs = interactions(h5)
link input -> h1 -> h2 -> h3 -> h4 -> h5
link input -> h3, h5

layer softmax_divergence = softmax(2)
layer softmax_squared    = softmax(2)
layer logistic_entropy   = logistic(2)
layer logistic_squared   = logistic(2)
layer tanh_entropy       = tanh(2)
layer tanh_squared       = tanh(2)
layer linear_squared     = linear(2)
layer relu_squared       = relu(2, bias=1)
layer step_perceptron    = step(1)
link pairs -> softmax_divergence, softmax_squared, logistic_entropy, logistic_squared, tanh_entropy
link pairs -> tanh_squared, linear_squared, relu_squared, step_perceptron

target softmax_divergence = columns("p", "q", loss=divergence)
target softmax_squared    = columns("p", "q", loss=squared)
target logistic_entropy   = columns("p", "q", loss=cross_entropy)
target logistic_squared   = columns("p", "q", loss=squared, zero_error_radius=0.3)
target tanh_entropy       = columns("p", "q", loss=cross_entropy)
target tanh_squared       = columns("p", "q", loss=squared, target_radius=0.4)
target linear_squared     = columns("p", "q", loss=squared, scale=0.25)
target relu_squared       = columns("p", "q", loss=squared)
target step_perceptron    = columns("s", loss=perceptron)
"""


def feed_forward(w, item, t, past):
    row, y = item["sentence"], {}
    x, target = np.array([row["a"], row["b"]]), np.array([row["p"], row["q"]], float)
    y["h1"] = logistic(net_input(w, "h1", input=x))
    y["h2"] = np.tanh(net_input(w, "h2", h1=y["h1"]))
    y["h3"] = relu(net_input(w, "h3", h2=y["h2"], input=x))
    y["h4"] = softmax(net_input(w, "h4", h3=y["h3"]))
    y["h5"] = h = net_input(w, "h5", h4=y["h4"], input=x)
    y["pairs"] = np.array([h[0], h[1], h[2], h[0] * h[1], h[0] * h[2], h[1] * h[2]])

    def output(name, activation):
        y[name] = activation(net_input(w, name, pairs=y["pairs"]))
        return y[name]

    losses = {
        "softmax_divergence": divergence(output("softmax_divergence", softmax), target),
        "softmax_squared": squared(output("softmax_squared", softmax), target),
        "logistic_entropy": cross_entropy(output("logistic_entropy", logistic), target),
        "tanh_entropy": cross_entropy((output("tanh_entropy", np.tanh) + 1) / 2, (target + 1) / 2),
        "linear_squared": 0.25 * squared(output("linear_squared", lambda net: net), target),
        "relu_squared": squared(output("relu_squared", lambda net: relu(net + 1)), target),
    }
    # A unit within the zero-error radius has no error.
    gap = output("logistic_squared", logistic) - target
    losses["logistic_squared"] = squared(gap * (np.abs(gap) >= 0.3), 0)
    # The target radius is taken off every unit's distance from its target.
    losses["tanh_squared"] = squared(relu(np.abs(output("tanh_squared", np.tanh) - target) - 0.4), 0)
    # E = max(0, -t net), which is the size of a wrong unit's net input (Rosenblatt 1958)
    net = net_input(w, "step_perceptron", pairs=y["pairs"])
    y["step_perceptron"] = np.where(constant(net) >= 0, 1.0, -1.0)
    losses["step_perceptron"] = np.sum(relu(-row["s"] * net))
    return y, losses


# A simple recurrent network (Elman 1990), whose context also holds some of the tick before last.

WORDS = [".", "the", "dog", "cat", "chases", "sleeps"]
SENTENCES = [
    {
        "sentence": "the dog chases the cat .",
        "message": "ACTION=CHASE AGENT=DOG PATIENT=CAT",
        "event": "AGENT PATIENT=0.5",
    },
    {"sentence": "cat sleeps .", "message": "ACTION=SLEEP AGENT=CAT:0.5", "event": "AGENT"},
    {"sentence": "the cat chases cat .", "message": "ACTION=CHASE AGENT=CAT PATIENT=CAT", "event": "PATIENT"},
]
SRN = f"""
units @words = {json.dumps(WORDS)}
layer input   = previous_word(start=".", on=0.9, off=-0.1)
layer context = copy(hidden, reset=0.5, hysteresis=0.25)
layer hidden  = tanh(5)
layer output  = softmax(@words)
link input, context -> hidden -> output
target output = next_word()
"""


def srn(w, item, t, past):
    words, y, reset = [".", *item["sentence"].split()], {}, np.full(5, 0.5)
    y["input"] = one_hot(WORDS, words[t]) - 0.1
    y["context"] = 0.75 * earlier(past, "hidden", 1, reset) + 0.25 * earlier(past, "hidden", 2, reset)
    y["hidden"] = np.tanh(net_input(w, "hidden", input=y["input"], context=y["context"]))
    y["output"] = softmax(net_input(w, "output", hidden=y["hidden"]))
    return y, {"output": divergence(y["output"], one_hot(WORDS, words[t + 1]))}


# The Dual-path model (Chang 2002), with the message also given by slots.

ROLES, CONCEPTS, EVENTS = (
    ["ACTION", "AGENT", "PATIENT"],
    ["CHASE", "SLEEP", "DOG", "CAT"],
    ["AGENT", "PATIENT"],
)
DUAL_PATH = f"""
units @words    = {json.dumps(WORDS)}
units @roles    = {json.dumps(ROLES)}
units @concepts = {json.dumps(CONCEPTS)}
units @events   = {json.dumps(EVENTS)}

layer heard    = heard_word(reset=0.5)
layer cword    = logistic(@words, bias=none, winner=true)
layer cwhat    = logistic(@concepts, bias=-1)
layer cwhere   = softmax(@roles)
layer cwhere2  = history(cwhere, keep=0.75, take=0.5, reset=0.1)
layer eventsem = event(on=2, off=-0.5)
layer message  = slots(on=1, off=-1)
layer context  = copy(hidden, reset=0.5)
layer hidden   = logistic(5)
layer where    = logistic(@roles)
layer what     = logistic(@concepts, bias=-3, reset=0.25)
layer compress = logistic(2)
layer word     = softmax(@words, reset=uniform)

link heard -> cword (one_to_one=true)
link word  -> cword (one_to_one=true, delay=1)
link cword -> cwhat
bind cwhat -> cwhere (weight=4)
link cword, cwhere, cwhere2, eventsem, message, context -> hidden -> where, compress
bind where -> what (weight=6)
link what, compress -> word

target word  = next_word()
target cwhat = copy(what)
"""


def bindings_of(message):
    """[roles, concepts]"""
    bindings = np.zeros((len(ROLES), len(CONCEPTS)))
    for pair in message.split():
        role, _, filler = pair.partition("=")
        concept, _, strength = filler.partition(":")
        bindings[ROLES.index(role), CONCEPTS.index(concept)] = float(strength or 1)
    return bindings


def events_of(event):
    features = [feature.partition("=") for feature in event.split()]
    return sum(float(value or 1) * one_hot(EVENTS, name) for name, _, value in features)


def dual_path(w, item, t, past):
    words, bindings, y = item["sentence"].split(), bindings_of(item["message"]), {}
    y["heard"] = one_hot(WORDS, words[t - 1]) if t else np.full(len(WORDS), 0.5)
    own_word = earlier(past, "word", 1, 1 / len(WORDS))
    y["cword"] = winner(logistic(y["heard"] * w["heard->cword"] + own_word * w["word->cword"]))
    y["cwhat"] = logistic(net_input(w, "cwhat", cword=y["cword"]) - 1)
    y["cwhere"] = softmax(w["bias->cwhere"] + 4 * np.dot(bindings, y["cwhat"]))
    y["cwhere2"] = 0.75 * past[-1]["cwhere2"] + 0.5 * past[-1]["cwhere"] if t else np.full(len(ROLES), 0.1)
    y["eventsem"] = 2.5 * events_of(item["event"]) - 0.5
    y["message"] = 2 * bindings.ravel() - 1
    y["context"] = earlier(past, "hidden", 1, np.full(5, 0.5))
    into_hidden = {name: y[name] for name in ("cword", "cwhere", "cwhere2", "eventsem", "message", "context")}
    y["hidden"] = logistic(net_input(w, "hidden", **into_hidden))
    y["where"] = logistic(net_input(w, "where", hidden=y["hidden"]))
    y["what"] = logistic(6 * np.dot(y["where"], bindings) - 3)
    y["compress"] = logistic(net_input(w, "compress", hidden=y["hidden"]))
    y["word"] = softmax(net_input(w, "word", what=y["what"], compress=y["compress"]))
    last_what = constant(earlier(past, "what", 1, np.full(len(CONCEPTS), 0.25)))
    return y, {
        "word": divergence(y["word"], one_hot(WORDS, words[t])),
        "cwhat": cross_entropy(y["cwhat"], last_what),
    }


_HEARD = [{"sentence": item["sentence"]} for item in SENTENCES]
NETWORKS = {
    "feed-forward": Network(
        table(PATTERNS) + FEED_FORWARD, [{"sentence": row} for row in PATTERNS], feed_forward
    ),
    "SRN": Network(table(_HEARD) + SRN, _HEARD, srn),
    "Dual-path": Network(table(SENTENCES) + DUAL_PATH, SENTENCES, dual_path),
}
