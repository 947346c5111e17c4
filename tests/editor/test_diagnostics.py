"""Mistakes as they are typed, through the protocol."""

import sys
import time
import unicodedata
from pathlib import Path

import psutil
import pytest

import connlang
from connlang.base import resources
from tests.editor.client import PATIENCE, Editor
from tests.editor.support import GRAMMAR, MODEL, checked, covered, none, saved, saying
from tests.support import command

pytestmark = pytest.mark.slow

BAD = Path(__file__).parents[1] / "bad"


@pytest.fixture
def model(folder):
    saved(folder / "birds.lang", GRAMMAR)
    return saved(folder / "model.conn", MODEL)


def test_a_mistake_in_unsaved_text_is_marked_until_it_is_mended(editor, model):
    editor.type(model, text := MODEL.replace("-> hidden ->", "-> hiden ->"))
    [mark] = editor.marks(model)
    assert (mark["message"], mark["severity"]) == ("there is no layer `hiden`\ndid you mean `hidden`?", 1)
    assert (mark["range"]["start"]["line"], covered(text, mark["range"])) == (7, "hiden")
    editor.type(model, MODEL)
    assert editor.marks(model) == []


def test_it_goes_on_after_a_half_written_line(editor, model):
    text = MODEL.replace("layer context", "layer extra = tanh(\nlayer context").replace("updates", "updats")
    editor.type(model, text)
    assert [covered(text, each["range"]) for each in editor.marks(model)] == ["(", "updats"]


def test_a_grammar_has_errors_and_warnings(editor, folder):
    uri = (folder / "new.lang").as_uri()
    editor.type(
        uri, text := GRAMMAR.replace("param rare", "class half =\nparam rare").replace("=@food", "=@fod")
    )
    assert [each["range"]["start"]["line"] for each in editor.marks(uri)] == [0, 7]
    editor.type(uri, text := GRAMMAR + 'Spare -> "word"\n')
    [mark] = editor.marks(uri, saying("never used"))
    assert (covered(text, mark["range"]), mark["severity"]) == ("Spare", 2)


@pytest.mark.parametrize("name", ["claims", "corpora", "slips", "variants", "wiring"])
def test_it_says_what_the_command_says(editor, name):
    path = (BAD / f"{name}.conn").resolve()
    with pytest.raises(connlang.Mistake) as raised:
        connlang.load(path)
    own = [each for each in raised.value.diagnostics if Path(each.span.source.name) == path]
    expected = {(each.span.line - 1, each.message) for each in own}
    editor.type(path.as_uri(), path.read_text(encoding="utf-8"))

    def said(marks):
        errors = (each for each in marks if each["severity"] == 1 and "relatedInformation" not in each)
        return {(each["range"]["start"]["line"], each["message"].partition("\n")[0]) for each in errors}

    assert said(editor.marks(path.as_uri(), lambda marks: said(marks) == expected))


def test_the_first_answer_about_a_large_study_has_no_false_alarm(editor):
    path = resources.bundled("models")["chang2009.conn"]
    text = path.read_text(encoding="utf-8") + "link hiden -> word\n"
    editor.type(path.as_uri(), text)
    assert [covered(text, each["range"]) for each in editor.marks(path.as_uri())] == ["hiden"]


def test_it_draws_no_corpus(editor, model):
    """Drawing five million sentences would outlast the client's patience, and find a word with no unit."""
    text = MODEL.replace("items=20", "items=5_000_000") + 'units @words = ["owl", "."]\n'
    assert len(editor.marks(checked(editor, model, text))) == 1


def test_a_model_sees_its_grammar_as_it_is_typed(editor, folder, model):
    grammar = (folder / "birds.lang").as_uri()
    editor.type(model, text := MODEL.replace("english", "welsh"))
    editor.marks(model, saying("no language `welsh`"))
    editor.type(grammar, GRAMMAR + "language welsh extends fronted {}\n")
    editor.marks(model, none)
    editor.type(grammar, broken := GRAMMAR.replace("=@food", "=@fod"))
    [mark] = editor.marks(model, saying("in birds.lang, line 7: there is no class `@fod`"))
    [there] = [each["location"] for each in mark["relatedInformation"]]
    assert covered(text, mark["range"]) == '"birds"'
    assert (there["uri"], covered(broken, there["range"])) == (grammar, "@fod")
    editor.close(grammar)
    editor.marks(model, saying("no language `welsh`"))


def test_an_edited_bundled_grammar_is_checked_in_full(editor, model):
    path = resources.bundled("corpora")["animals.lang"].resolve()
    editor.type(path.as_uri(), path.read_text(encoding="utf-8") + 'Spare -> "word"\n')
    editor.type(model, MODEL.replace("birds", "animals"))
    assert editor.marks(model, saying("this rule for `Spare` is never used"))


def test_an_included_file_is_checked_as_part_of_its_model(editor, folder, model):
    """It is not on disk at all, and on its own it would lack a corpus."""
    part, (head, rest) = (folder / "network.conn").as_uri(), MODEL.split("\n\n", 1)
    editor.type(model, text := head + '\ninclude "network"\n')
    editor.marks(model, saying("there is no file `network.conn`"))
    editor.type(part, broken := rest.replace("(size)", "(sise)"))
    assert [covered(broken, each["range"]) for each in editor.marks(part)] == ["sise"]
    assert [covered(text, each["range"]) for each in editor.marks(model, saying("sise"))] == ['"network"']
    editor.type(part, rest)
    assert editor.marks(part) == editor.marks(model, none) == []


def test_two_grammars_of_one_name_are_told_apart(editor, folder, model):
    (folder / "old").mkdir()
    saved(folder / "old" / "birds.lang", GRAMMAR.replace("english", "saxon"))
    checked(editor, model)
    editor.type(model, MODEL.replace('"birds"', '"old/birds"'))
    assert editor.marks(model, saying("no language `english`"))


def test_data_on_disk_keeps_its_warnings_until_it_changes(editor, folder, model):
    table = saved(folder / "items.csv", "sentence,mesage\nowl eats .,a\n")
    text = MODEL + 'corpus own = read("items.csv")\n'
    for ending in ("", "\n"):
        editor.type(model, text + ending)
        [mark] = editor.marks(model, saying("in items.csv, line 1: "))
        assert covered(text, mark["range"]) == '"items.csv"'
    saved(folder / "items.csv", "sentence\nowl eats .\n")
    editor.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": table, "type": 2}]})
    assert editor.marks(model, none) == []


def test_only_the_last_of_many_keystrokes_is_answered_for(editor, model):
    line = "layer spare = tanh(3, bais=1)"
    for length in range(len(line) + 1):
        editor.type(model, MODEL + line[:length])
    assert [covered(MODEL + line, each["range"]) for each in editor.marks(model)] == ["bais"]


@pytest.mark.parametrize(
    "form",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: unicodedata.normalize("NFD", text),
    ],
    ids=["plain", "BOM and CRLF", "CR", "decomposed"],
)
def test_marks_count_as_the_editor_does(editor, model, form):
    first, last = (
        'corpus a = sentences("𠮷田 が 🦉 .", caze=keep) # \u2028\f\n',
        "link 文脈, ぶんみゃく -> output\n",
    )
    editor.type(model, text := form(first + MODEL + "layer 文脈 = tanh(2)\n" + last))
    assert [covered(text, each["range"]) for each in editor.marks(model)] == [
        "caze",
        form("ぶんみゃく").lstrip("\ufeff"),
    ]


def test_an_editor_may_count_in_utf_8(folder):
    editor = Editor(folder, {"general": {"positionEncodings": ["utf-8"]}})
    editor.type(uri := (folder / "a.lang").as_uri(), 'Sentence -> "犬" Verb')
    [mark] = editor.marks(uri)
    assert (editor.capabilities["positionEncoding"], mark["range"]["start"]["character"]) == ("utf-8", 18)
    assert editor.stop() == (0, [])


def test_a_worker_that_dies_is_replaced_and_none_outlives_the_server(folder, model):
    editor = Editor(folder)
    server = psutil.Process(editor.process.pid)
    checked(editor, model)
    worker = server.children(recursive=True)[-1]
    worker.kill()
    while not has_ended(worker):
        editor.ask("hover", model, 0, 0)
    checked(editor, model)
    family = server.children(recursive=True)
    assert family and worker not in family
    editor.kill()
    deadline = time.monotonic() + PATIENCE
    while not all(map(has_ended, family)):
        assert time.monotonic() < deadline, "a worker has outlived the server"
        time.sleep(0.01)


def test_a_question_that_waits_for_a_worker_is_answered_when_the_worker_dies(folder, model):
    editor, line = Editor(folder), "expect mean(next."
    family = psutil.Process(editor.process.pid).children(recursive=True)
    family[-1].suspend()
    editor.type(model, MODEL + line)
    question = editor.send_question("completion", model, MODEL.count("\n"), len(line))
    editor.marks(model, saying("never closed"))
    assert "7" in editor.ask("hover", model, 0, 7)["contents"]["value"]
    family[-1].kill()
    assert editor.answer_to(question) == []
    assert editor.stop() == (0, [])


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    except psutil.NoSuchProcess:
        return True


def test_an_untitled_document_goes_by_its_language(editor):
    editor.type("untitled:Untitled-1", MODEL.replace("birds", "animals").replace("next.", "nxt."), "conn")
    editor.type("untitled:Untitled-2", GRAMMAR.replace("=@food", "=@fod"), "lang")
    assert len(editor.marks("untitled:Untitled-1", saying("there is no test `nxt`"))) == 1
    assert len(editor.marks("untitled:Untitled-2", saying("there is no class `@fod`"))) == 1


def test_uris_come_back_as_the_editor_spelt_them(editor):
    model, grammar = "file:///c%3A/My%20Lab/model.conn", "file:///C:/My%20Lab/birds.lang"
    editor.type(grammar, GRAMMAR)
    checked(editor, model)
    assert [each["uri"] for each in editor.ask("definition", model, 1, 44)] == [grammar]


def test_closing_clears_the_marks_and_other_languages_are_left_alone(editor, folder, model):
    editor.type(notes := (folder / "notes.txt").as_uri(), "layer")
    editor.type(model, "layer")
    assert editor.marks(model)
    editor.close(model)
    assert editor.marks(model) == []
    assert (editor.ask("hover", notes, 0, 1), editor.ask("completion", model, 0, 1)) == (None, [])
    assert notes not in editor.published


def test_without_the_extra_the_command_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygls", None)
    ending = command("lsp")
    assert (ending.status, 'pip install ".[editor]"' in ending.err) == (1, True)
