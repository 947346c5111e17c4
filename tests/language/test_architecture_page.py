"""The output that docs/architecture-grammar.md shows is what its examples print."""

import re
from pathlib import Path

import connlang

PAGE = (Path(__file__).parents[2] / "docs" / "architecture-grammar.md").read_text(encoding="utf-8")


def test_the_examples_print_what_the_page_shows(here, capsys):
    (grammar,) = re.findall(r"```lang birds.lang\n(.*?)```", PAGE, re.DOTALL)
    (here / "birds.lang").write_text(grammar, encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", PAGE, re.DOTALL)
    assert len(examples) == PAGE.count("```python")
    names = {}
    for code, shown in examples:
        exec(code, names)
        assert capsys.readouterr().out == shown
    for item in connlang.generate("birds.lang", items=3):
        assert f"| `{item.sentence}` | `{item.message}` | `{item.structure}` |" in PAGE
