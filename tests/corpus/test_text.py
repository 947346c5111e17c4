import os
import subprocess
import sys

import pytest

from connlang.base.errors import Mistake
from connlang.corpus.items import Binding, Item, Message
from connlang.corpus.reading import ReadOptions, read_corpus
from connlang.semantics.expressions import Parameters
from connlang.semantics.options import bind_options
from connlang.syntax.parser import parse_value
from tests.corpus.support import file, read, refusal, sentences

JAPANESE = "ふくろう が なく"


def test_a_sentence_a_line():
    corpus = read("s.txt", '\ufeffThe\u00a0owl\u3000hoots\u202f.\r\n\r\n"Who," [said] it?\r\n')
    assert [item.words for item in corpus.items] == [
        ("the", "owl", "hoots", "."),
        ('"who,"', "said", "it", "?"),
    ]
    assert [(item.span.line, item.critical) for item in corpus.items] == [(1, None), (3, 1)]
    assert sentences(read("s.txt", "The Owl", case="keep")) == ["The Owl"]


def test_prose_is_not_taken_for_a_table():
    lines = ["first, the crime, then", "trial, sentence, prison", "a, b, c", "message"]
    assert sentences(read("s.txt", "\n".join(lines))) == lines
    assert sentences(read("s.csv", "sentence\nword", format="text")) == ["sentence", "word"]


@pytest.mark.parametrize("encoding", ["shift_jis", "utf-16"])
def test_another_encoding_must_be_named(encoding):
    data = f"owl\n{JAPANESE}\n".encode(encoding)
    assert sentences(read("s.txt", data, encoding=encoding)) == ["owl", JAPANESE]
    said = refusal("s.txt", data)
    assert said.startswith("s.txt:2:1" if encoding == "shift_jis" else "s.txt:1:1")
    assert "encoding=" in said


def test_utf16_without_its_mark_is_not_read_as_words():
    assert "encoding=" in refusal("s.txt", "owls hoot".encode("utf-16-le"))


def test_utf8_is_read_and_written_under_any_locale(tmp_path):
    (tmp_path / "in.txt").write_bytes(JAPANESE.encode())
    script = (
        "from pathlib import Path; from connlang.base.files import Files;"
        "from connlang.corpus import reading, writing;"
        "corpus = reading.read_corpus(Files().open('in.txt'), reading.ReadOptions());"
        "writing.write_rows(*writing.corpus_rows(corpus), Path('out.csv'))"
    )
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | ascii_only, check=True)
    assert (tmp_path / "out.csv").read_bytes() == f"sentence\n{JAPANESE}\n".encode()


def test_a_vocabulary_keeps_the_end_marks_and_the_most_frequent_words():
    text = "owls see owls .\nfoxes see bats ?\nowls nap .\n"
    corpus = read("s.txt", text, vocabulary=5)
    assert sentences(corpus) == ["owls see owls .", "<unk> see bats ?", "owls <unk> ."]
    assert corpus.unknown == "<unk>"
    assert sentences(read("s.txt", text, vocabulary=1, unknown="UNK"))[1] == "unk unk unk ?"
    assert (read("s.txt", text).unknown, read("s.txt", text, unknown="oov").unknown) == (None, "oov")
    assert "one word" in refusal("s.txt", text, unknown="no idea")


def test_options_as_a_model_gives_them():
    def options(written):
        call = parse_value(written, "m.conn")
        return bind_options(ReadOptions, call.arguments, Parameters({}), call.span)

    text = file("s.txt", "Owls hoot")
    assert read_corpus(text, options("read()")) == read_corpus(text, ReadOptions())
    assert sentences(read_corpus(text, options("read(case=keep, vocabulary=1)"))) == ["Owls <unk>"]
    with pytest.raises(Mistake, match=r"m\.conn:1:15: error: `speakers` is for CHAT"):
        read_corpus(text, options('read(speakers="MOT")'))


PAIRS = (
    "the owl hoots .## AGENT=def,OWL;ACTION-LINKING=HOOT:0.5;EVENT-SEM=PRESENT,AGENT:0.3;TARGET-LANG=en\n"
    "él corre .## AGENT=pron;PATIENT=;EVENT-SEM=PAST;TARGET-LANG=es;\n"
)


def test_dual_path_pairs():
    first, second = read("training.in", PAIRS).items
    bindings = (Binding("AGENT", "DEF"), Binding("AGENT", "OWL"), Binding("ACTION-LINKING", "HOOT", 0.5))
    message = Message(bindings, (("PRESENT", 1.0), ("AGENT", 0.3), ("EN", 1.0)))
    assert first == Item(("the", "owl", "hoots", "."), message, {"language": "en"})
    assert second.message == Message((Binding("AGENT", "PRON"),), (("PAST", 1.0), ("ES", 1.0)))
    assert second.span.line == 2


def test_faulty_pairs():
    said = refusal("test.in", PAIRS + "no message .\nhi .## AGENT\nhi .## EVENT-SEM=AGENT,-3,PATIENT\n")
    assert "3:1: error: this line is not a sentence, `##` and a message" in said
    assert "4:1: error: cannot read `AGENT`" in said
    assert "5:1: error: `-3` is not an event feature" in said
