"""Completion, hover and definitions, through the protocol. `¦` is the cursor."""

import unicodedata

import pytest

from connlang.base import resources
from connlang.language import SIGNATURES
from connlang.model.network.layer_kinds import LAYER_KINDS
from connlang.model.training_options import Train
from connlang.syntax.keywords import CONN_STATEMENTS, LANG_STATEMENTS
from tests.editor.support import GRAMMAR, MODEL, at_cursor, checked, covered, lines_of, saved, saying

pytestmark = pytest.mark.slow


@pytest.fixture
def grammar(folder):
    return saved(folder / "birds.lang", GRAMMAR)


@pytest.fixture
def model(editor, folder, grammar):
    return checked(editor, (folder / "model.conn").as_uri())


def offered(editor, uri, text):
    items = at_cursor(editor, "completion", uri, text)
    return [each["label"] for each in sorted(items, key=lambda each: each["sortText"])]


def with_cursor(text, place):
    assert place.replace("¦", "") in text
    return text.replace(place.replace("¦", ""), place, 1)


def names(signature):
    return [each.name for each in signature.options]


LAYERS = ["input", "context", "hidden", "output"]
COLUMNS = {"surprisal", "AGENT", "structure"}


@pytest.mark.parametrize(
    ("line", "first"),
    [
        ("la¦", list(CONN_STATEMENTS)),
        ("layer new = ¦", [*LAYER_KINDS, "size"]),
        ("layer new = spreading(3, pulse=¦", ["cue", "boost"]),
        ("train (¦", names(Train.signature)),
        ("train (on=heard,\n       ¦)", names(Train.signature)[1:]),
        ("train (on=¦", ["heard", "size"]),
        ("train (order=sh¦)", ["shuffled", "fixed", "sampled"]),
        ("train (freeze=[input -> ¦", LAYERS),
        ("train (rate=schedule([0, 1], ¦", ["points", "from"]),
        ("link input -> ¦", LAYERS),
        ("link input -> output (init=¦", ["fan_in", "xavier", "uniform", "normal"]),
        ("target hidden = copy(input) (¦", ["layer", "delay"]),
        ("layer new = copy(input, ¦", ["layer", "reset"]),
        ("layer new = tanh(@¦", ["@words", "@concepts", "@roles", "@events", "@animal", "@food"]),
        ("variant v { drop test ¦ }", ["next"]),
        ('corpus c = generate("birds", language=¦', ["english", "fronted", "terse"]),
        ('corpus c = generate("animals", messages=[meal, ¦])', ["chase", "meal", "odd_meal"]),
        ('corpus c = generate("birds", set=[¦', ["rare"]),
        ('corpus c = generate("birds", where=¦', ["ACTION", "AGENT", "PATIENT", "number"]),
        ('corpus c = generate("b¦")', ["birds", "agreement", "animals"]),
        ("test t = predict(heard, record=[error(¦", ["layer", *LAYERS]),
        ("expect mean(next.¦", ["item", "sentence"]),
        ("expect mean(next.loss) > 0 (control=[variant=¦", ["base"]),
    ],
)
def test_completion_in_a_half_written_model(editor, model, line, first):
    text = MODEL.replace("test next", line + "\ntest next")
    assert offered(editor, model, text)[: len(first)] == first


@pytest.mark.parametrize("line", ["# lay¦", "layer ¦", "train (rate=0.¦", 'corpus c = sentences("the ¦")'])
def test_nothing_is_offered_where_no_known_name_belongs(editor, model, line):
    assert offered(editor, model, MODEL + line) == []


@pytest.mark.parametrize(
    ("line", "first"),
    [
        ("¦", [*LANG_STATEMENTS, "Sentence", "NP"]),
        ("grammar (¦", names(SIGNATURES["grammar"])),
        ("grammar (regions=[¦", ["subject", "verb", "object"]),
        ("class more = a b (¦", names(SIGNATURES["class"])),
        ("message m = (AGENT=@¦", ["@animal", "@food"]),
        ("message m = (AGENT=¦", ["Eater"]),
        ("message m = (AGENT=@animal(number=¦", ["sg", "pl"]),
        ("phrase P = @animal(number=¦", ["sg", "pl"]),
        ("message m = (AGENT=Eater) (2, ¦", names(SIGNATURES["message"])),
        ("Verb(v, n) -> ¦", ["v", "n", "Sentence", "NP", "Verb", "ACTION"]),
        ("Verb(v) -> v.¦", ["ACTION", "AGENT", "PATIENT", "number", "plural"]),
        ("Verb(v) -> v\n    (¦", names(SIGNATURES["rule"])),
        ("language l extends ¦", ["english", "fronted", "terse"]),
        ("language l extends english { move ¦", ["subject", "verb", "object"]),
        ("language l extends english { move verb ¦ }", ["first", "second", "last"]),
    ],
)
def test_completion_in_a_half_written_grammar(editor, grammar, line, first):
    assert offered(editor, grammar, GRAMMAR + line)[: len(first)] == first


def test_columns_are_known_in_a_file_that_was_opened_half_written(editor, folder, grammar):
    """The first question comes before any check has ended, as it would for a user of a slow computer."""
    uri, text = (folder / "model.conn").as_uri(), MODEL + "expect mean(next.¦"
    assert set(offered(editor, uri, text)) > COLUMNS
    editor.type(uri, text.replace("¦", "").replace("english", "welsh"))
    editor.marks(uri, saying("no language `welsh`"))
    assert set(offered(editor, uri, text.replace("english", "welsh"))) > COLUMNS


def test_the_columns_of_a_test_that_was_just_typed_are_known(editor, model):
    text = MODEL + "test other = predict(heard)\nexpect mean(other.¦"
    assert set(offered(editor, model, text)) > COLUMNS
    text = MODEL + "test third = predict(heard)\nexpect mean(third.surp¦risal) < 3"
    assert "a column of the test `third`" in at_cursor(editor, "hover", model, text)["contents"]["value"]


def test_a_question_about_columns_is_answered_though_typing_goes_on(editor, folder, grammar):
    uri, line = (folder / "model.conn").as_uri(), "expect mean(next."
    editor.type(uri, MODEL + line)
    question = editor.send_question("completion", uri, MODEL.count("\n"), len(line))
    editor.type(uri, MODEL + line + "s")
    assert {each["label"] for each in editor.answer_to(question)} > COLUMNS


def test_a_question_about_columns_that_no_check_can_find_is_answered(editor, folder):
    """The model's grammar does not exist. The second question waits until its file is closed."""
    uri, line = (folder / "model.conn").as_uri(), "expect mean(next."
    assert offered(editor, uri, MODEL + line + "¦") == []
    editor.type(uri, MODEL + line + "s")
    question = editor.send_question("completion", uri, MODEL.count("\n"), len(line))
    editor.close(uri)
    assert editor.answer_to(question) == []


def test_a_completion_replaces_the_whole_word(editor, model):
    text = MODEL + 'corpus c = read("🦉.txt", enc¦odign)'
    [edit] = [
        each["textEdit"]
        for each in at_cursor(editor, "completion", model, text)
        if each["label"] == "encoding"
    ]
    assert (covered(text.replace("¦", ""), edit["range"]), edit["newText"]) == ("encodign", "encoding=")


@pytest.mark.parametrize(
    ("place", "words"),
    [
        ("ta¦nh", LAYER_KINDS["tanh"].signature.doc),
        ("tr¦ain", Train.signature.doc),
        ("up¦dates", "It takes a whole number"),
        ("tanh(size¦)", "param size = 7   # enough for four nouns"),
        ("-> hid¦den", "It has 7 units."),
        ("layer ¦hidden", "It has 7 units."),
        ("@wo¦rds", "`owls`"),
        ("surp¦risal", "a column of the test `next`"),
        ("=eng¦lish", "In `birds.lang`."),
    ],
)
def test_hover_in_a_model(editor, model, place, words):
    assert words in at_cursor(editor, "hover", model, with_cursor(MODEL, place))["contents"]["value"]


def test_hover_in_a_grammar(editor, grammar):
    def hover(place):
        return at_cursor(editor, "hover", grammar, with_cursor(GRAMMAR, place))["contents"]["value"]

    assert SIGNATURES["message"].doc in hover("mes¦sage")
    assert "the sentence's structure" in hover("struc¦ture")
    assert "NP(x) if x.number == sg -> x\nNP(x) otherwise" in hover("object:N¦P")


@pytest.mark.parametrize(
    ("place", "file", "found"),
    [
        ("tanh(si¦ze)", "model.conn", [(0, "size")]),
        ("copy(hidden¦)", "model.conn", [(5, "hidden")]),
        ("target ¦output", "model.conn", [(6, "output")]),
        ("on=he¦ard", "model.conn", [(1, "heard")]),
        ("(ne¦xt.", "model.conn", [(11, "next")]),
        ("=eng¦lish", "birds.lang", [(8, "english")]),
        ('"bi¦rds"', "birds.lang", [(0, "")]),
        ("ta¦nh", "", []),
    ],
)
def test_definitions_from_a_model(editor, folder, model, place, file, found):
    places = at_cursor(editor, "definition", model, with_cursor(MODEL, place))
    text = MODEL if file == "model.conn" else GRAMMAR
    assert [(each["range"]["start"]["line"], covered(text, each["range"])) for each in places] == found
    assert {each["uri"] for each in places} <= {(folder / file).as_uri()}


@pytest.mark.parametrize(
    ("place", "lines"),
    [
        ("=@fo¦od", [3]),
        ("=Ea¦ter", [5]),
        ("1 - ra¦re", [0]),
        ("x.num¦ber", [1]),
        ("== s¦g", [1]),
        ("x.plu¦ral", [2]),
        ("-> ¦x.plural", [12]),
        ("NP(AG¦ENT)", [6]),
        ("object:N¦P", [11, 12]),
        ("ACTION N¦P", [17]),
        ("extends eng¦lish", [8]),
        ("move ve¦rb", [9]),
    ],
)
def test_definitions_in_a_grammar(editor, grammar, place, lines):
    places = at_cursor(editor, "definition", grammar, with_cursor(GRAMMAR, place))
    assert [each["range"]["start"]["line"] for each in places] == lines


def test_a_name_means_the_nearest_definition_of_the_right_kind(editor, model):
    text = (
        MODEL
        + "variant v {\n  param size = 9\n  layer more = tanh(size)\n}\n"
        + "param hidden = 3\nlayer a = tanh(hidden)"
    )

    def line_of(place):
        [found] = at_cursor(editor, "definition", model, with_cursor(text, place))
        return lines_of(text)[found["range"]["start"]["line"]].strip()

    assert line_of("more = tanh(¦size)") == "param size = 9"
    assert line_of("hidden  = tanh(¦size)").startswith("param size = 7")
    assert line_of("tanh(¦hidden)") == "param hidden = 3"
    assert line_of("copy(¦hidden)").startswith("layer hidden")


def test_definitions_lead_into_included_files_and_back(editor, folder, model):
    part = unicodedata.normalize("NFD", '\ufeffinclude "dualpath_core"\r\nlayer ぶんみゃく = tanh(size)\r\n')
    uri, text = saved(folder / "part.conn", part), 'include "part"\nparam size = 2\nlink ぶんみゃく -> cwhat'
    [found] = at_cursor(editor, "definition", model, with_cursor(text, "ゃ¦く"))
    assert (found["uri"], covered(part, found["range"])) == (uri, unicodedata.normalize("NFD", "ぶんみゃく"))
    [found] = at_cursor(editor, "definition", model, with_cursor(text, "cw¦hat"))
    assert found["uri"] == resources.bundled("models")["dualpath_core.conn"].resolve().as_uri()
    [found] = at_cursor(editor, "definition", uri, part.replace("size", "size¦"))
    assert (found["uri"], covered(text, found["range"])) == (model, "size")


@pytest.mark.parametrize(("name", "text"), [("model.conn", MODEL), ("birds.lang", GRAMMAR)])
def test_every_beginning_of_a_file_is_answered(editor, folder, grammar, name, text):
    """The client fails on any error, and at the end on anything that the server has logged."""
    uri = (folder / name).as_uri()
    for length in range(0, len(text), 7):
        for question in ("completion", "hover", "definition"):
            at_cursor(editor, question, uri, text[:length] + "¦")
    assert editor.ask("hover", uri, 999, 999) is None


def test_a_swept_parameter_is_offered(editor, model):
    text = MODEL.replace("param size = 7", "sweep size = [3, 7]")
    assert "size" in offered(editor, model, with_cursor(text, "tanh(¦size)"))
