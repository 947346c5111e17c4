import re
import sys
import tarfile

import pytest

from connlang.base.errors import Mistake
from tests.corpus.support import read, refusal, sentences

pytest.importorskip("pylangacq")

TRANSCRIPT = """@UTF8
@Begin
@Participants:\tCHI Ann Target_Child,
\tMOT Mother
*MOT:\t<the owl> [/] the owl xxx
\thoots . \x15100_200\x15
%mor:\tdet|the n|owl
\t.
*CHI:\t&-um doggie@c , (be)cause no: &=laughs (.) +...
*CHI:\txxx .
*MOT:\tbroken <a [/ b .
*MOT:\t+< <what's that> [>] ‡ Ann +/?
@End
"""


@pytest.mark.parametrize("name", ["ann.cha", "ann.txt"])
def test_a_transcript_gives_what_was_said(name):
    corpus = read(name, TRANSCRIPT)
    assert sentences(corpus) == ["the owl hoots .", "doggie because no .", "what's that ann ?"]
    assert [(item.columns["speaker"], item.span.line) for item in corpus.items] == [
        ("MOT", 5),
        ("CHI", 9),
        ("MOT", 12),
    ]


def test_what_is_left_out_is_counted():
    assert [(warning.span.line, warning.message) for warning in read("ann.cha", TRANSCRIPT).warnings] == [
        (11, "1 utterance of 5 skipped for a bracket that does not close"),
        (10, "1 utterance of 5 skipped for having no words"),
        (5, "1 utterance of 5 read without the untranscribed part (xxx, yyy or www)"),
    ]


def test_speakers():
    assert sentences(read("ann.cha", TRANSCRIPT, speakers=("chi",))) == ["doggie because no ."]
    assert "did you mean `MOT`?" in refusal("ann.cha", TRANSCRIPT, speakers=("MOTH",))


def test_a_stray_line():
    assert "ann.cha:14:1: error: this is not a line of a CHAT" in refusal("ann.cha", TRANSCRIPT + "MOT: hi .")


def test_without_pylangacq(monkeypatch):
    monkeypatch.setitem(sys.modules, "pylangacq", None)
    said = refusal("ann.txt", TRANSCRIPT)
    assert "is a CHAT transcript" in said
    assert "pip install" in said


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("a ⌈2 fox ⌉2 r⌊3an⌋3 .", "a fox ran ."),
        ("°so° ∆very fast∆ ☺now☺ ◉no◉ §go§ ⁇up⁇↗ ?", "so very fast now no go up ?"),
        ("↫f-f↫fox run$v \x02\x01fast\x02\x02 →", "fox run fast ."),
        ("+≈ ΫohΫ noː 〔big fox〕 .", "oh no big fox ."),
        ("°&-um° ⌈&=laughs⌉ a↗ [/] a fox .", "a fox ."),
        ("is it↗? [+ bch] \x151_2\x15", "is it ?"),
        ("ma1 ma² col·le ice+cream (1.5) Ἡμέρα .", "ma1 ma² col·le ice+cream ἡμέρα ."),
    ],
)
def test_marks_stay_out_of_words(line, said):
    assert sentences(read("a.cha", f"*MOT:\t{line}\n")) == [said]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("a xxx.", "a ."),
        ("a yyy?", "a ?"),
        ("a www+/?", "a ?"),
        ("a xxx+...", "a ."),
        ("XXX, a !", "a !"),
        ("a °xxx° ⌈2xxx⌉2 .", "a ."),
    ],
)
def test_what_is_said_to_be_dropped_is_dropped(line, said):
    corpus = read("a.cha", f"*MOT:\t{line}\n")
    assert sentences(corpus) == [said]
    assert "untranscribed" in corpus.warnings[0].message


def test_a_transcript_without_words_says_why():
    assert "skipped for having no words" in refusal("a.cha", "*MOT:\txxx.\n")


def test_talkbanks_own_transcripts(shared):
    words = set()
    with tarfile.open(shared / "formats" / "chat" / "testchat-good.tar.gz") as archive:
        for member in (each for each in archive if each.name.endswith(".cha")):
            try:
                items = read("a.cha", archive.extractfile(member).read()).items
            except Mistake as mistake:
                assert "holds no items" in str(mistake)
            else:
                words.update(word for item in items for word in item.words[:-1])
    assert len(words) > 500
    assert not [word for word in words if re.search(r"[^-\w'+~/·˞\u0300-\u036f]|^\d$|^xxx$", word)]
