"""The Pygments lexers, and the TextMate grammars that are made from them."""

import json
import runpy
from pathlib import Path

import pytest
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, Keyword, Name, Number, Operator, String, Text

from connlang.base import resources
from connlang.syntax import keywords
from connlang.syntax.highlighting import ConnLexer, LangLexer
from connlang.version import __version__

EXTENSION = Path(__file__).parents[2] / "editors" / "vscode"
BUNDLED = [
    path
    for folder in ("models", "corpora")
    for path in resources.bundled(folder).values()
    if path.suffix in (".conn", ".lang")
]


def words(language, text, kind):
    return [word for token, word in get_lexer_by_name(language).get_tokens(text) if token is kind]


def test_pygments_finds_them_by_name():
    assert isinstance(get_lexer_by_name("conn"), ConnLexer)
    assert isinstance(get_lexer_by_name("lang"), LangLexer)


def test_every_character_of_the_bundled_files_has_a_kind():
    assert len(BUNDLED) > 50
    for path in BUNDLED:
        text = path.read_text(encoding="utf-8")
        tokens = list(get_lexer_for_filename(path.name).get_tokens(text))
        assert "".join(word for _, word in tokens) == text
        assert [word for token, word in tokens if token is Text] == [], path.name


def test_the_keywords_are_those_of_the_grammars():
    assert {"layer", "start", "drop"} < set(keywords.CONN_STATEMENTS)
    assert {"class", "grammar", "end"} < set(keywords.LANG_STATEMENTS)
    assert set(keywords.LANG_CLAUSES) == {"extends", "for", "if", "otherwise"}
    assert set(keywords.OPERATORS) == {"and", "or", "not", "in"}


def test_the_grammars_of_the_extension_are_current():
    grammar = runpy.run_path(str(EXTENSION / "grammars.py"))["grammar"]
    manifest = json.loads((EXTENSION / "package.json").read_text(encoding="utf-8"))
    assert manifest["version"] == __version__
    listed = manifest["contributes"]["grammars"]
    assert [each["language"] for each in listed] == ["conn", "lang"]
    for each in listed:
        text = (EXTENSION / each["path"]).read_text(encoding="utf-8")
        assert text == grammar(each["language"]), "run editors/vscode/grammars.py"
        assert json.loads(text)["scopeName"] == each["scopeName"]


@pytest.mark.parametrize(
    ("language", "text", "kind", "expected"),
    [
        ("conn", "layer 文脈 = copy(hidden)", Name.Class, ["文脈"]),
        ("conn", "test t = cluster(heard,\n   layer=hidden)", Keyword, ["test"]),
        ("conn", "link test -> layer_2\ntrain(on=train)", Keyword, ["link", "train"]),
        ("conn", "variant v { drop layer a }", Keyword, ["variant", "drop", "layer"]),
        ("conn", 'param a = "# \\" x" # "y"', Comment.Single, ['# "y"']),
        ("conn", 'param a = "open\nlayer b = tanh(1)', Keyword, ["param", "layer"]),
        ("conn", "param in1 = 1_000 + 1e-3 * t.x.2", Number, ["1_000", "1e-3"]),
        ("conn", "expect index not in @food", Operator.Word, ["not", "in"]),
        ("lang", 'end = "fin"\nend "."', Keyword, ["end"]),
        ("lang", "language b extends a { move verb first }", Keyword, ["language", "extends", "move"]),
        ("lang", "class school = class words\ngrammar (depth=2)", Keyword, ["class", "grammar"]),
        ("lang", 'NP(x) if x == head -> subject:[x "が"]', Name.Tag, ["subject:"]),
        ("lang", 'NP(x) if x == head -> subject:[x "が"]', String, ['"が"']),
    ],
)
def test_a_word_is_coloured_by_its_place(language, text, kind, expected):
    assert words(language, text, kind) == expected
