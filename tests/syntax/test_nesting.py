"""Nesting past the limit is refused where it passes the limit, and nothing after that is read."""

import pytest

import connlang
from connlang.base.errors import Diagnostics, Mistake, Source
from connlang.base.limits import NESTING
from connlang.syntax.conn import parse_conn
from connlang.syntax.lang import parse_lang
from connlang.syntax.parser import parse_value

# A start, what is repeated, and an end. The `?` is a syntax error that the parser must never reach.
VALUES = [
    ("", "(", "1"),
    ("", "[", "1"),
    ("", "abs(", "1"),
    ("", "-", "1"),
    ("", "not ", "a"),
    ("", "-(", "1"),
]
VALUES += [("1", "+1", ""), ("a", " and a", ""), ("1", "*2-3", "")]
READERS = {
    "conn": lambda text: parse_conn(Source("m.conn", text), Diagnostics()),
    "lang": lambda text: parse_lang(Source("g.lang", text), Diagnostics()),
    "value": lambda text: parse_value(text.removeprefix("param a = "), "--set"),
}
CASES = [(reader, f"param a = {start}", *rest) for reader in READERS for start, *rest in VALUES]
CASES += [
    ("conn", "", "variant a {", ""),
    ("lang", "Sentence -> ", "[", ""),
    ("lang", "message m = ", "(A=", ""),
]


@pytest.mark.parametrize(("reader", "start", "repeated", "end"), CASES)
def test_the_parser_stops_at_the_limit(reader, start, repeated, end):
    with pytest.raises(Mistake, match=f"nested more than {NESTING} deep") as caught:
        READERS[reader](f"{start}{repeated * 1000}{end} ?")
    assert caught.value.diagnostics[0].span.column <= len(start) + len(repeated) * (NESTING + 2)


def test_the_limit_itself_is_allowed():
    assert str(parse_value("(" * NESTING + "1" + ")" * NESTING, "--set")) == "1"
    assert str(parse_value("1" + "+1" * (NESTING - 1), "--set")).count("+") == NESTING - 1


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    "value",
    ['"' + "(" * 200 + '"', "1 # " + "[" * 200, "[" + "(-1), " * 200 + "]", "1" + " + 2 * -3" * 80],
    ids=["text", "comment", "list", "terms"],
)
def test_what_is_only_long_is_not_nested(reader, value):
    assert READERS[reader](f"param a = {value}")


def test_a_python_list_inside_itself_is_refused():
    endless = []
    endless.append(endless)
    with pytest.raises(Mistake, match="nested more than"):
        connlang.load_grammar("typology", case=endless)
