"""The `%%conn` and `%%lang` cells, in a real kernel."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.editor.support import GRAMMAR, MODEL

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[2] / "docs" / "notebook.ipynb"
CELLS = {
    "load": "%load_ext connlang",
    "grammar": "%%lang birds\n" + GRAMMAR,
    "model": "%%conn\n" + MODEL,
    "trained": "run = model.train(jobs=1, backend='numpy', out='run')\nprint(birds.languages, model.name)",
    "including": '%%conn larger.conn\ninclude "model"\nparam size = 11',
    "warned": '%%lang\nSentence -> "a"\nSpare -> "b"',
    "mistaken": "%%conn larger\n" + MODEL.replace("(size)", "(sise)"),
    "gone": "print('larger' in globals())",
    "misnamed": "%%conn my model\n" + MODEL,
    "changed": "%%lang birds\n" + GRAMMAR.replace("=@food", "=@fod"),
    "again": "%%conn\n" + MODEL,
}


def execute(notebook, folder, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        patch.setenv("IPYTHONDIR", str(folder / "ipython"))
        patch.setenv("JUPYTER_DATA_DIR", str(folder / "jupyter"))  # so that the kernel is this Python's
        return NotebookClient(notebook, resources={"metadata": {"path": folder}}, **options).execute()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("notebook")


@pytest.fixture(scope="module")
def outputs(folder):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS.values())))
    cells = execute(notebook, folder, allow_errors=True).cells
    return {name: cell.outputs for name, cell in zip(CELLS, cells, strict=True)}


def test_a_model_draws_from_a_grammar_cell_and_its_run_keeps_both(outputs, folder):
    assert outputs["trained"][-1].text == "('english', 'fronted', 'terse') model\n"
    assert (folder / "run" / "sources" / "birds.lang").read_text(encoding="utf-8").strip() == GRAMMAR.strip()
    assert list(folder.glob("*.lang")) == []


def test_a_cell_can_include_another(outputs):
    [shown] = outputs["including"]
    assert "larger" in shown.data["text/plain"]
    assert " 11 " in shown.data["text/plain"]


def test_a_mistake_is_located_by_the_line_of_its_cell_and_has_no_traceback(outputs):
    [error] = outputs["mistaken"]
    [message] = error.traceback
    assert message.startswith("larger.conn:7:22: error: ")
    assert message.endswith("^^^^\n  did you mean `size`?")
    assert outputs["gone"][0].text == "False\n"


def test_a_warning_is_plain_too(outputs):
    assert outputs["warned"][0].text.startswith("grammar.lang:3:1: warning: this rule for `Spare`")


def test_a_name_is_one_word(outputs):
    assert outputs["misnamed"][0].traceback[0].startswith("error: `my model` cannot be the name of a cell")


def test_a_model_sees_the_grammar_as_it_was_last_run(outputs):
    assert outputs["again"][0].traceback == outputs["changed"][0].traceback
    assert outputs["again"][0].traceback[0].startswith("birds.lang:8:")


def test_the_example_is_stored_clean_and_runs(tmp_path):
    notebook = nbformat.read(EXAMPLE, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    shown = [output for cell in execute(notebook, tmp_path).cells for output in cell.get("outputs", ())]
    assert [each.text for each in shown if "warning: " in each.get("text", "")] == []
    assert any("image/png" in each.get("data", ()) for each in shown)
