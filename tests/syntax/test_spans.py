from connlang.base.errors import Diagnostics, Source, Span
from connlang.syntax.conn import parse_conn


def test_a_span_knows_where_it_ends():
    source = Source("model.conn", "param sizes = [1,\n   2]\nparam rate = 0.25\n")
    sizes, rate = (each.value.span for each in parse_conn(source, Diagnostics()).statements)
    assert (sizes.line, sizes.column, sizes.end_line, sizes.end_column) == (1, 15, 2, 6)
    assert (rate.line, rate.column, rate.end_line, rate.end_column) == (3, 14, 3, 18)
    assert sizes.excerpt() == ["param sizes = [1,", "              ^^^"]


def test_carets_stand_under_characters_of_double_width():
    assert Span(Source("a.lang", '犬 = "いぬ"'), 1, 5, 4).excerpt() == ['犬 = "いぬ"', "     ^^^^^^"]
