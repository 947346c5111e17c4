"""The options of every statement but `layer`. The checker, its suggestions and the manual read these."""

from __future__ import annotations

from collections.abc import Mapping

from connlang.base import limits
from connlang.corpus.reading import READ_OPTIONS
from connlang.model import option_types as t
from connlang.model.network.layer_kinds import COLUMN_NAMES
from connlang.semantics import options as o
from connlang.semantics.options import REQUIRED, Option, Signature
from connlang.syntax.value_nodes import List


def _table(*signatures: Signature) -> Mapping[str, Signature]:
    return {signature.name: signature for signature in signatures}


# Corpora

_REPLACE = Option("replace", o.settings(o.TEXT, '`[word="other", ...]`'), "[]", "words to exchange")
_SET = Option("set", o.settings(o.ANY, "`[NAME=value, ...]`"), "[]", "settings for the grammar's parameters")
_LANGUAGE = o.name_of("a language")
_SCORED = (
    Option("grammar", t.PATH, None, "a grammar by which output is scored"),
    Option("language", _LANGUAGE, None, "the grammar's language; by default its first"),
    _SET,
)
_CASE = Option("case", o.keyword("lower", "keep"), "lower", "whether words are folded to lower case")
_CORPORA = o.list_of(t.CORPUS, "names of corpora")

SOURCES = _table(
    Signature(
        "generate",
        "Draws items from a grammar.",
        (
            Option("grammar", t.PATH, REQUIRED, "the `.lang` file"),
            Option(
                "language", o.list_of(_LANGUAGE, "a language or a list"), None, "a list gives minimal pairs"
            ),
            Option("items", o.keyword("all") | t.ITEMS, REQUIRED, "how many messages, or `all`"),
            Option("messages", o.list_of(o.name_of("a message"), "names of messages"), "[]", "only these"),
            Option("where", o.CONDITION, None, "a condition on roles, features, `kind` and `structure`"),
            Option("unique", o.BOOLEAN, "false", "no item twice"),
            Option("disjoint_from", _CORPORA, "[]", "corpora whose messages are kept out"),
            Option("shared", o.BOOLEAN, "false", "all subjects get the same items"),
            _SET,
            Option(
                "each",
                o.settings(o.list_of(o.ANY, "a list of values"), "settings, such as `[cue=[0.2, 0.6]]`"),
                "[]",
                "`items` are drawn for each of these values of a grammar's parameter, which becomes a column",
            ),
            _REPLACE,
        ),
        positional=1,
    ),
    Signature(
        "read",
        "Reads items from a file.",
        (
            Option("file", t.PATH, REQUIRED, "a table, plain text or transcript"),
            *READ_OPTIONS,
            *_SCORED,
            _REPLACE,
        ),
        positional=1,
    ),
    Signature(
        "sentences",
        "Sentences typed in place.",
        (
            Option("sentences", o.list_of(t.LOCATED_TEXT, "sentences in quotes"), REQUIRED, "the sentences"),
            _CASE,
            *_SCORED,
            _REPLACE,
        ),
        positional=1,
        repeated=True,
    ),
    Signature(
        "table",
        "A table typed in place: sentences and messages, or numeric patterns of one tick each.",
        (
            Option("columns", o.list_of(o.TEXT, "names in quotes"), REQUIRED, "the header"),
            Option(
                "rows", o.list_of(o.node(List, ""), "a list of rows, `[[...], [...]]`"), REQUIRED, "the rows"
            ),
            _CASE,
            *_SCORED,
            _REPLACE,
        ),
    ),
    Signature(
        "mix",
        "Items of several corpora. The column `corpus` says where each came from.",
        (
            Option("corpora", _CORPORA, REQUIRED, "the corpora"),
            Option("shares", o.list_of(o.SHARE, "shares that sum to 1"), None, "by default, all of each"),
            Option(
                "items", t.ITEMS, None, "how many; by default as many as the shares allow with no repeats"
            ),
            Option("order", o.keyword("shuffled", "fixed", "alternating"), "shuffled", "how they are merged"),
            Option("cue", o.BOOLEAN, "true", "if the languages differ, an event feature says which to speak"),
            _REPLACE,
        ),
        positional=1,
    ),
)

# The network

DEFAULTS = Signature(
    "defaults",
    "Settings for every layer and link that gives none of its own.",
    (
        Option(
            "init", t.INIT, "uniform(1)", "`fan_in` is uniform within 1/n, for n units linked to the layer"
        ),
        Option("bias", t.BIAS, "learned", "learned, absent or fixed"),
    ),
)
LINK = Signature(
    "link",
    "Weights from every unit of one layer to every unit of another.",
    (
        Option("init", t.INIT, None, "how the weights start; by default as the receiving layer says"),
        Option("rate", t.RATE, None, "its own learning rate, in place of the stage's"),
        Option("fixed", o.NUMBER, None, "every weight has this value, and never learns"),
        Option("one_to_one", o.BOOLEAN, "false", "each unit feeds only its counterpart"),
        Option("delay", o.whole_number(0, 1), "0", "1 reads the source's last tick"),
        Option(
            "omit", o.list_of(t.LOCATED_TEXT, "units in quotes"), "[]", "source units whose weights stay 0"
        ),
    ),
)
BIND = Signature(
    "bind",
    "Weights between roles and concepts that each item's message sets. Error passes through them.",
    (Option("weight", o.NUMBER, "6", "the weight of a bound pair, times the filler's strength"),),
)

_LOSS = (
    Option(
        "loss",
        o.keyword("divergence", "cross_entropy", "squared", "perceptron"),
        None,
        "by default softmax `divergence`, logistic `cross_entropy`, step `perceptron`, else `squared`",
    ),
    Option("scale", o.NOT_NEGATIVE, "1", "a factor on the loss"),
    Option("zero_error_radius", o.NOT_NEGATIVE, "0", "a unit this close to its target has no error"),
    Option("target_radius", o.NOT_NEGATIVE, "0", "the target moves this far towards the output"),
    Option("noise", o.NOT_NEGATIVE, "0", "in training, the deviation of normal noise added to the target"),
)
TARGETS = _table(
    Signature(
        "next_word",
        "This tick's word. The first layer with this target is the network's output.",
        (
            Option("on", o.NUMBER, "1", "the target of the word's unit"),
            Option("off", o.NUMBER, "0", "the target of the others"),
            *_LOSS,
        ),
    ),
    Signature(
        "copy",
        "Another layer's value, as a constant: no error flows into that layer.",
        (
            Option("layer", t.LAYER, REQUIRED, "the layer to imitate"),
            Option("delay", o.whole_number(0, 1), "1", "1 is the last tick, 0 the same tick"),
            *_LOSS,
        ),
        positional=1,
    ),
    Signature("columns", "Those columns of a numeric table.", (COLUMN_NAMES, *_LOSS), 1, repeated=True),
)

# Training

_WORDS = o.whole_number(1, limits.SENTENCE_WORDS)
EVERY = Signature(
    "every",
    "Limited memory: the context also restarts within a sentence, after a random number of words.",
    (Option("least", _WORDS, REQUIRED, "the fewest words"), Option("most", _WORDS, None, "the most words")),
    positional=2,
)
EARLY = Signature(
    "early",
    "Ends the stage when a measure stops improving, and restores the stage's best checkpoint.",
    (
        Option(
            "measure", t.MEASURE, REQUIRED, "a loss or error that should fall, or a score that should rise"
        ),
        Option("patience", o.whole_number(1, limits.CHECKPOINTS), "3", "checkpoints without a gain"),
    ),
    positional=1,
)
EPOCHS = Signature(
    "epochs",
    "A checkpoint at the end of every so many epochs, however many updates those take for each subject.",
    (Option("count", o.whole_number(1, limits.UPDATES), "1", "epochs between checkpoints"),),
    positional=1,
)
START = Signature(
    "start",
    "Subject k starts from the weights of subject k of another run, matched by link and by unit label.",
    (
        Option("from", o.keyword("none") | t.PATH, REQUIRED, "the run folder"),
        Option("update", t.UPDATES, None, "its checkpoint; by default each subject's last"),
        Option("variant", o.name_of("a variant"), None, "by default the one of this name, or else `base`"),
        Option("swept", o.settings(o.ANY, "`[NAME=value, ...]`"), "[]", "which values, if it is a sweep"),
    ),
)
TRAIN = Signature(
    "train",
    "A stage of training.",
    (
        Option("on", t.CORPUS, REQUIRED, "the corpus to learn from"),
        Option("updates", t.UPDATES, None, "how long, in weight updates"),
        Option("epochs", t.UPDATES, None, "how long, in passes through the corpus"),
        Option("batch", o.keyword("all", "word") | t.ITEMS, "1", "sentences an update"),
        Option(
            "order",
            o.keyword("shuffled", "fixed", "sampled"),
            "shuffled",
            "`sampled` draws each batch afresh",
        ),
        Option("rate", t.RATE, None, "by default 0.1; 1 for `adadelta`, 0.001 for `rmsprop` and `adam`"),
        Option(
            "method", o.keyword("descent", "adagrad", "adadelta", "rmsprop", "adam"), "descent", "the rule"
        ),
        Option("momentum", t.BELOW_ONE, "0", "the share of the last step that is added, in `descent`"),
        Option(
            "momentum_of", o.keyword("step", "gradient"), "step", "`gradient` adds only -rate × the last G"
        ),
        Option("decay", o.SHARE, "0", "L2: each update takes decay × w from w"),
        Option("l1", o.NOT_NEGATIVE, "0", "L1: each update takes l1 × sign(w) from w"),
        Option(
            "bound", o.keyword("none", "layer", "network"), "none", "scales G to length 1 if it is longer"
        ),
        Option("beta1", t.BELOW_ONE, "0.9", "how much of its mean gradient `adam` keeps"),
        Option(
            "beta2", t.BELOW_ONE, None, "the same for squares: 0.95 `adadelta`, 0.9 `rmsprop`, 0.999 `adam`"
        ),
        Option("epsilon", o.POSITIVE, None, "guards a division: 1e-6 for `adadelta`, else 1e-8"),
        Option(
            "through_time", o.keyword("all") | o.whole_number(0, 10**6), "0", "ticks that error goes back"
        ),
        Option(
            "restart", o.keyword("sentence", "never") | o.call_of(EVERY), "sentence", "when context is reset"
        ),
        Option("no_message", o.SHARE, "0", "the share of presentations without their message"),
        Option("producing", o.SHARE, "0", "the share in which the network hears its own words"),
        Option(
            "freeze", o.list_of(t.LINK, "a list of links"), "[]", "links that rest; `bias -> L` for biases"
        ),
        Option(
            "test_every",
            o.whole_number(1, limits.UPDATES) | o.call_of(EPOCHS),
            None,
            "updates between checkpoints",
        ),
        Option("stop", o.call_of(EARLY), None, "early stopping"),
    ),
)
SUBJECTS = Signature(
    "subjects",
    "The simulated participants.",
    (
        Option("count", o.whole_number(1, limits.SUBJECTS), "1", "how many"),
        Option("same_weights", o.BOOLEAN, "false", "all start from the same weights"),
    ),
    positional=1,
)

# Tests

_OF_LAYER = (Option("layer", t.RECORDABLE, REQUIRED, "the layer, or `L.cell` for the cells of an LSTM"),)
RECORDS = _table(
    Signature("activation", "The layer's value: a column for each unit.", _OF_LAYER, 1),
    Signature("error", "The summed absolute derivative of the loss by the layer's net input.", _OF_LAYER, 1),
    Signature(
        "mass", "The summed probability of some words.", (Option("words", t.SET, REQUIRED, "the set"),), 1
    ),
)
LESIONS = _table(
    Signature(
        "cut",
        "Sets a random share of a link's weights to 0.",
        (Option("link", t.LINK, REQUIRED, "the link"), Option("share", o.SHARE, "1", "how many weights")),
        positional=1,
    ),
    Signature(
        "silence",
        "Holds a random share of a layer's units at 0.",
        (Option("layer", t.LAYER, REQUIRED, "the layer"), Option("share", o.SHARE, "1", "how many units")),
        positional=1,
    ),
)
PRIME = Signature(
    "prime",
    "Before each item the network learns from a prime, and after it the weights are restored.",
    (
        Option("corpus", t.CORPUS, REQUIRED, "the primes"),
        Option("rate", o.NOT_NEGATIVE, REQUIRED, "the learning rate for primes and fillers"),
        Option(
            "lag", o.list_of(o.whole_number(0, 10_000), "numbers of fillers"), "0", "each pair meets each lag"
        ),
        Option("fillers", t.CORPUS, None, "what is heard between prime and item"),
        Option("where", t.ON_COLUMNS, None, "which prime may go with which item: `prime.AGENT != AGENT`"),
        Option("each", o.list_of(t.ON_COLUMNS, "a list of factors"), "[]", "the factors to cross"),
        Option("items", o.whole_number(1, limits.TRIALS), None, "trials a cell; by default each item once"),
        Option("produced", o.BOOLEAN, "false", "the prime is heard, then learned again with its message"),
    ),
    positional=1,
)

_ITEMS = Option("corpus", t.CORPUS, REQUIRED, "the items")
_ANY_TEST = (
    Option(
        "at",
        o.keyword("end") | o.list_of(t.UPDATES, "a list of updates"),
        None,
        "only then; each is a checkpoint",
    ),
    Option("lesion", o.list_of(o.call_of(*LESIONS.values()), "`cut(...)` or `silence(...)`"), "[]", "damage"),
    Option("repeats", o.whole_number(1, 10_000), "1", "times to run it, each with its own lesions and draws"),
)
_AFTER = Option("after", o.call_of(PRIME), None, "priming")
PROCEDURES = _table(
    Signature(
        "predict",
        "The network hears each item: a row for each word, or for each pattern and unit.",
        (
            _ITEMS,
            Option(
                "message", o.BOOLEAN, None, "whether it is given the message; required if it can take one"
            ),
            Option(
                "record",
                o.list_of(
                    o.call_of(*RECORDS.values()), "a list of `activation(L)`, `error(L)` and `mass(@set)`"
                ),
                "[]",
                "more columns",
            ),
            Option("rate", o.NOT_NEGATIVE, None, "adaptation: it learns from each item before the next"),
            Option("producing", o.BOOLEAN, "false", "it hears its own words"),
            Option(
                "threshold", o.NUMBER, None, "a word whose unit is weaker is not `predicted`, nor `correct`"
            ),
            Option(
                "against", _LANGUAGE, None, "whose true distribution to compare with; `none` saves the time"
            ),
            _AFTER,
            *_ANY_TEST,
        ),
        positional=1,
    ),
    Signature(
        "produce",
        "The network says each message: a row for each.",
        (
            _ITEMS,
            Option("choose", o.keyword("best", "sample"), "best", "the most active word, or one drawn"),
            Option("threshold", o.NUMBER, None, "a word whose unit is weaker counts as no word"),
            Option("limit", _WORDS, "100", "the most words, if no end marker comes"),
            Option(
                "forgive",
                o.list_of(t.SET, "a list of sets"),
                "[]",
                "in `meaning`, any word of a set may stand for another of it",
            ),
            _AFTER,
            *_ANY_TEST,
        ),
        positional=1,
    ),
    Signature(
        "cluster",
        "Clusters a layer's mean activations by the word just heard: a row for each word.",
        (
            _ITEMS,
            *_OF_LAYER,
            Option(
                "groups", o.whole_number(1, limits.LAYER_UNITS), "2", "how many groups the tree is cut into"
            ),
            Option(
                "classes", o.list_of(t.SET, "a list of sets"), None, "only their words; by default categories"
            ),
            Option(
                "linkage",
                o.keyword("average", "complete", "single", "ward"),
                "average",
                "on Euclidean distance",
            ),
            Option("message", o.BOOLEAN, "false", "whether the network is given the message"),
            *_ANY_TEST,
        ),
        positional=1,
    ),
)
