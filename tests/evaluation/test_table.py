"""Measures over rows with empty cells."""

import pytest

from connlang.syntax.parser import parse_value
from connlang.tables.table import Coded, Rows, cells

TABLE = {
    "meaning": Coded.of([True, False, False, None]),
    "mistake": Coded.of([None, "feature", "other", None]),
}


@pytest.mark.parametrize(
    ("measure", "values"),
    [
        ('mistake == "feature"', [None, True, False, None]),
        ('meaning or mistake == "feature"', [True, True, False, None]),
        ('not meaning and mistake == "feature"', [False, True, False, None]),
        ('not (meaning or mistake == "feature")', [False, False, True, None]),
    ],
)
def test_a_measure_is_empty_only_where_it_depends_on_an_empty_cell(measure, values):
    assert cells(Rows.of(TABLE).values(parse_value(measure, "measure"))) == values


@pytest.mark.parametrize(
    ("condition", "wanted"),
    [
        ("a in [b, c]", [True, True, False, False]),
        ("a not in [b, c]", [False, False, True, True]),
        ('a in [b, "bee"]', [True, False, False, True]),
    ],
)
def test_a_cell_is_sought_among_other_columns_and_an_empty_one_equals_none(condition, wanted):
    columns = {"a": ["Owl", 1, None, "bee"], "b": ["owl", "cat", None, "cat"], "c": [None, "1", "owl", "owl"]}
    rows = Rows.of({name: Coded.of(each) for name, each in columns.items()})
    assert rows.mask(parse_value(condition, "condition")).tolist() == wanted
