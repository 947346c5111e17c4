"""The kinds of figure and their options, which a `figure` statement, `plot` and `Run.plot` share."""

from __future__ import annotations

import types
from collections.abc import Mapping

from connlang.claims.statistic import OVER
from connlang.model.option_types import LAYER
from connlang.semantics import options as o
from connlang.semantics.expressions import Parameters
from connlang.semantics.options import Options, Type, WrongType, option
from connlang.syntax.value_nodes import Dotted, Expression, List, Literal, Name, Unary

LEAST_INCHES, MOST_INCHES = 2, 50
# Factors that are no column of a table. They tell apart the things that one figure sets side by side.
MODEL, MEASURE, RESULT, SOURCE = "model", "measure", "result", "source"


def _read_formulas(expression: Expression, parameters: Parameters) -> tuple[Expression, ...]:
    return expression.items if isinstance(expression, List) else (expression,)


def _read_word(expression: Expression, parameters: Parameters) -> str:
    if isinstance(expression, Literal) and isinstance(expression.value, str):
        return expression.value
    if not isinstance(expression, Literal | Name | Dotted | Unary):
        raise WrongType
    return str(expression)


def _read_layer(expression: Expression, parameters: Parameters) -> Name:
    if isinstance(expression, Dotted):
        return Name(expression.span, str(expression))
    return LAYER.read(expression, parameters)


def _read_size(expression: Expression, parameters: Parameters) -> tuple[float, ...]:
    size = o.list_of(o.number("", LEAST_INCHES, MOST_INCHES), "").read(expression, parameters)
    if len(size) != 2:
        raise WrongType
    return size


def _read_range(expression: Expression, parameters: Parameters) -> tuple[float, ...]:
    ends = o.list_of(o.NUMBER, "").read(expression, parameters)
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise WrongType
    return ends


_FORMULAS = Type("a column or a formula, or a list of them", _read_formulas, refers_to=("column",))
_FORMULA = Type("a column or a formula", lambda expression, _: (expression,), refers_to=("column",))
_WORD = Type("a name, a number or text", _read_word)
_RESULT = Type("", lambda expression, _: Name(expression.span, str(expression)), refers_to=("result",))
_TEXTS = o.list_of(o.TEXT, "text in quotes, or a list of such")

_OPTIONS: Mapping[str, tuple[Type, str]] = {
    "test": (o.name_of("a test"), "the test whose rows or items are shown"),
    "result": (o.list_of(_RESULT, "a result, or a list of them"), "the results that are shown"),
    "measure": (_FORMULAS, "the measures that are shown; of a regression, the predictors"),
    "against": (_FORMULA, "the second measure"),
    "by": (_FORMULAS, "the factors for the axis, the series and the panels"),
    "where": (_FORMULAS, "only the rows or cells that meet these conditions"),
    "sentence": (_TEXTS, "words, a form or a pattern"),
    "message": (_TEXTS, "one message, or one for each sentence"),
    "event": (o.TEXT, "the message's event features"),
    "layer": (Type("the name of a layer", _read_layer, refers_to=("layer",)), "the layer that is shown"),
    "cycle": (o.list_of(o.whole_number(1, 10**9), "a number, or a list of them"), "the cycles shown"),
    "weights": (_TEXTS, 'two weights, such as `"input->hidden[a,1]"`'),
    "subject": (o.whole_number(1, 10**9), "only this subject"),
    "update": (o.whole_number(0, 10**12), "the checkpoint; by default each subject's last"),
    "labels": (o.settings(o.TEXT, '`[NAME="text", ...]`'), "your own words for levels, factors and measures"),
    "over": (OVER, "what the intervals run over; by default as in `mean`"),
    "ylim": (Type("`[lowest, highest]`", _read_range), "the range of the vertical axis, in every panel"),
    "order": (o.list_of(_WORD, "a list of levels"), "the levels that come first, in this order"),
    "variant": (o.list_of(o.name_of("a variant"), "a variant, or a list of them"), "only these variants"),
    "swept": (o.settings(_WORD, "`[NAME=value, ...]`"), "only these values of swept parameters"),
    "title": (o.TEXT, "in place of the figure's own"),
    "xlabel": (o.TEXT, "for the horizontal axis"),
    "ylabel": (o.TEXT, "for the vertical axis"),
    "size": (
        Type(f"`[width, height]`, each from {LEAST_INCHES} to {MOST_INCHES}", _read_size),
        "in inches",
    ),
    "caption": (o.BOOLEAN, "`false` leaves out the grey note, and any title but your own"),
}
OPTION_NAMES = tuple(_OPTIONS)
_OF_ALL = "variant swept title xlabel ylabel size caption"
_OF_AN_ITEM = "test sentence message event layer subject update"
_OF_MEANS = "test measure by where over subject update labels order ylim"


def _kind(name: str, names: str, doc: str) -> type[Options]:
    """Returns the record of a kind that has those options. A first `test` or `result` needs no name."""
    taken = f"{names} {_OF_ALL}".split()
    fields = {each: option(_OPTIONS[each][0], default=None, doc=_OPTIONS[each][1]) for each in taken}
    body = fields | {"__annotations__": dict.fromkeys(taken, "object"), "__module__": __name__}
    keywords = {"name": name, "doc": doc, "positional": int(taken[0] in ("test", "result"))}
    return types.new_class(f"{name}_figure", (Options,), keywords, lambda space: space.update(body))


FIGURE_KINDS = o.by_kind(
    _kind("contrast", _OF_MEANS, "The means of a test's rows, by condition."),
    _kind("regions", _OF_MEANS, "The means of a test's rows along the sentence, region by region."),
    _kind(
        "result",
        "result by where update labels order ylim",
        "Results with their intervals, by their factors.",
    ),
    _kind("published", "result by where labels order", "Results beside their published values."),
    _kind("learning", "test measure by where layer subject labels order ylim", "Measures along training."),
    _kind("weight_change", "layer subject labels order", "How far the weights move, along training."),
    _kind(
        "scatter", "test measure against by where subject update labels order ylim", "One measure by another."
    ),
    _kind("partial_effects", "result measure labels ylim", "What each predictor of a regression does."),
    _kind("lesions", "test measure where subject update labels order", "What the loss of each unit costs."),
    _kind(
        "surprisal", "test sentence message event subject update labels order ylim", "Each word's surprisal."
    ),
    _kind("activations", _OF_AN_ITEM, "Every layer, word by word or pattern by pattern."),
    _kind("attention", _OF_AN_ITEM, "How much each head attends to each word so far."),
    _kind("timecourse", f"{_OF_AN_ITEM} ylim", "A line for each unit of a layer, over time."),
    _kind("components", _OF_AN_ITEM, "The states of words and sentences, in two principal components."),
    _kind("slices", "test sentence layer cycle subject", "The most active words, over the slices."),
    _kind("meaning", "test sentence message subject update", "What is understood, word by word."),
    _kind("clusters", "test layer subject update", "A tree of the words, by their states."),
    _kind("recoding", "test layer subject update", "Patterns in the space of a hidden layer."),
    _kind("similarity", "test subject update", "The distances between items."),
    _kind("boundary", "test subject update", "The output over the plane of two inputs."),
    _kind("weights", "layer subject update", "The weights."),
    _kind("error_surface", "weights subject update", "The loss over two weights."),
    _kind("diagram", "", "The layers and links."),
)
