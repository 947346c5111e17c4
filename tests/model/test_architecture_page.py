"""The forms that docs/architecture.md shows are what its commands print."""

import re
from pathlib import Path

from tests.support import command

PAGE = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text(encoding="utf-8")


def test_each_excerpt_is_in_its_form(here):
    (model,) = re.findall(r"```conn tiny.conn\n(.*?)```", PAGE, re.DOTALL)
    (here / "tiny.conn").write_text(model, encoding="utf-8")
    excerpts = re.findall(r"--show (\w+)\n```\n\n```text\n(.*?)```", PAGE, re.DOTALL)
    assert len(excerpts) == PAGE.count("```text")
    for form, shown in excerpts:
        assert shown in command("compile", "tiny", "--show", form).out
