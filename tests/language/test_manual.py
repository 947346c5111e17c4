import re
from pathlib import Path

import pytest

from connlang.language import SIGNATURES
from tests.language.helpers import grammar_of, items_of

MANUAL = (Path(__file__).parents[2] / "docs" / "lang.md").read_text(encoding="utf-8")
EVERY_FEATURE = (Path(__file__).parents[1] / "fixtures" / "every_feature.lang").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "text", re.findall(r"```lang\n(.*?)```", MANUAL, re.DOTALL), ids=lambda text: text[:14]
)
def test_the_examples_are_sound(text):
    grammar = grammar_of(text)
    assert grammar.warnings == ()
    assert all(item.words for name in grammar.languages for item in items_of(grammar, 5, language=name))


def test_every_statement_has_its_table():
    assert set(re.findall(r"<!-- signature: (\w+) -->", MANUAL)) == set(SIGNATURES)


def test_the_fixture_uses_every_option():
    options = {option.name for signature in SIGNATURES.values() for option in signature.options}
    # `file` is unnamed and `sheet` is for workbooks. The other two have tests of their own.
    assert options - set(re.findall(r"(\w+)=", EVERY_FEATURE)) == {"file", "sheet", "regions", "labels"}
