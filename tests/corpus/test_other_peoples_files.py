import pytest

from connlang.corpus.writing import write_rows
from tests.corpus.support import read, refusal, sentences, workbook


def test_the_older_field_of_event_features():
    corpus = read("train.in", "owls hoot .## AGENT=OWL;E=EN,AGT,-1,PAT,REC:0.9\n", weaken=0.7)
    message = corpus.items[0].message
    assert [binding.role for binding in message.bindings] == ["AGENT"]
    assert message.events == (("EN", 1), ("AGT", 1), ("PAT", 0.7), ("REC", 0.9))
    assert ["EVENT-SEM" in warning.message for warning in corpus.warnings] == [True]


def test_e_is_a_role_beside_the_newer_field():
    corpus = read("train.in", "owls hoot .## E=OWL;EVENT-SEM=-1,PAST;TARGET-LANG=en\n")
    assert corpus.items[0].message == ((("E", "OWL", 1),), (("PAST", 0.5), ("EN", 1)))
    assert ["halved" in warning.message for warning in corpus.warnings] == [True]


CONLL = (
    "# text = a message\n1\ta\ta\tDET\t_\t_\t2\tdet\t_\t_\n2\tmessage\tmessage\tNOUN\t_\t_\t0\troot\t_\t_\n"
)


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("m.conn", "# nothing yet\n", "a model"),
        ("m.txt", 'seed = 1\ncorpus c = read("a.txt")\n', "a model"),
        ("g.LANG", 'Sentence -> "hi"\n', "a grammar"),
        ("a.set", "Dimensions 1 1\nBeginItem\nInput 1 Target 0\nEndItem\n", "Mesh"),
        ("a.set", 'Item "a" 1 ""\nInput 1 Target 0\n', "Mesh"),
        ("a.data", "distributed\n2\n0 1\n1 0\n", "tlearn"),
        ("a.teach", "localist\n2\n1\n2\n", "tlearn"),
        ("a.cf", "NODES:\nnodes = 3\n", "tlearn"),
        ("a.pcfg", "S -> N V [1.0]\nN -> 'owls' [1.0]\n", "NLTK"),
        ("a.fcfg", "% start S\nS -> N[NUM=?n] V[NUM=?n]\nN[NUM=pl] -> 'owls'\n", "NLTK"),
        ("a.txt", "S → NP VP\nNP → owls\n", "NLTK"),
        ("a.conllu", CONLL, "CoNLL"),
        ("a.mrg", "( (S\n  (NP-SBJ (NNS owls))\n  (VP (VBP hoot))))\n", "bracketed trees"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nowls hoot\n", "subtitles"),
        ("a.txt", "<!DOCTYPE html>\n<p>Not found\n", "web page"),
    ],
)
def test_text_that_is_no_corpus_is_refused_by_name(name, text, kind):
    said = refusal(name, text)
    assert kind in said and "cannot be read as a corpus" in said


@pytest.mark.parametrize(
    "text",
    [
        "walk -> walked\ngo -> went\n",
        "A -> B\nC -> D\n",
        "distributed\nlocalist\n",
        "1 0 1\n0 1 1\n",
        "( ( ) )\n",
    ],
)
def test_odd_sentences_are_still_sentences(text):
    assert sentences(read("a.txt", text, case="keep")) == text.splitlines()


def test_sentences_that_look_foreign_can_be_read_and_written(tmp_path):
    assert sentences(read("a.txt", "BeginItem\n", format="text")) == ["beginitem"]
    write_rows(["sentence"], [["BeginItem"]], tmp_path / "a.txt")
    assert sentences(read("a.txt", (tmp_path / "a.txt").read_bytes())) == ["beginitem"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.csv", "sentence,,id,,\nowls hoot,who?,1,,x\n"),
        ("s.xlsx", workbook(a=[["sentence", None, "id"], ["owls hoot", "who?", 1, None, "x"]])),
    ],
    ids=["csv", "xlsx"],
)
def test_columns_with_no_heading_are_left_out_and_counted(name, content):
    corpus = read(name, content)
    assert (sentences(corpus), corpus.items[0].columns) == (["owls hoot"], {"id": "1"})
    assert [warning.message for warning in corpus.warnings] == [
        "left out for having no heading: 2 columns, from column 2 with `who?`"
    ]


def test_conditions_at_the_left_are_not_row_names():
    assert "column 1 with `short`" in read("s.csv", ",sentence\nshort,hi\nshort,ho\n").warnings[0].message


def test_a_repeated_heading_is_numbered_unless_the_model_reads_it():
    text = "sentence,rt,RT,rt_2\nhi,1,2,3\n"
    corpus = read("s.csv", text)
    assert corpus.items[0].columns == {"rt": "1", "rt_3": "2", "rt_2": "3"}
    assert "`RT_3`" in corpus.warnings[0].message
    assert "two columns are called `RT`" in refusal("s.csv", text, ["rt"])


def test_choosing_the_column_of_sentences():
    text = "id,Long,short\n1,old owls hoot,owls hoot\n"
    assert 'sentence="Long"' in refusal("s.csv", text)
    corpus = read("s.txt", text, sentence="long")
    assert (sentences(corpus), corpus.columns) == (["old owls hoot"], ("id", "short"))
    assert read("s.csv", "sentence,b\nhi,ho\n", sentence="b").items[0].columns == {"sentence_2": "hi"}
    assert "did you mean `short`" in refusal("s.csv", text, sentence="shorts")


def test_options_for_another_format():
    assert "`sentence` is for a table" in refusal("s.txt", "owls hoot\n", sentence="a")
    assert "`weaken` is for" in refusal("s.txt", "owls hoot\n", weaken=0.5)


def test_the_tables_of_the_sap_benchmark(shared):
    for path in (shared / "formats" / "sap").glob("*.csv"):
        column = "ambiguous" if path.name == "items_ClassicGP.csv" else None
        corpus = read(path.name, path.read_bytes(), sentence=column)
        rows = [line for line in path.read_text(encoding="utf-8").splitlines()[1:] if line.strip(",")]
        assert len(corpus.items) == len(rows)
        assert all(len(item.words) > 5 for item in corpus.items)
