"""`pretrained(...)` in model files and runs. Most tests have a stand-in: a bit for each character."""

import json
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest

import connlang
from connlang.baselines import pretrained
from tests.pretrained.support import needs_model
from tests.support import command

pytestmark = pytest.mark.usefixtures("here")

DISTIL, GPT2 = "distilbert/distilgpt2", "openai-community/gpt2"
STORY = "item,word\n1,Owls\n1,hoot.\n1,Crows\n1,caw.\n2,Hens\n2,nap.\n"
NETWORK = """
corpus heard = generate("animals", language=english, items=5)
layer input  = previous_word()
layer output = softmax(@words)
link input -> output
target output = next_word()
param updates = 2
train (on=heard, updates=updates, test_every=1)
subjects (count=3)
test t = predict(heard, record=[gpt=pretrained("some/model")])
"""


class Counting:
    revision = "first"
    opened: ClassVar[list] = []
    seen: ClassVar[list] = []

    def __init__(self, model, revision):
        self.opened.append(model)

    def surprisals(self, passages, conventions, progress):
        self.seen.extend(map("".join, passages))
        progress(1, 1)
        return [np.array([len(piece) for piece in each], float) for each in passages]


@pytest.fixture
def counting(monkeypatch):
    monkeypatch.setattr(pretrained, "Scorer", Counting)
    monkeypatch.setattr(pretrained, "_versions", dict)
    monkeypatch.setattr(Counting, "opened", [])
    monkeypatch.setattr(Counting, "seen", [])
    return Counting


def table_of(content, reading, options="", per="region", name="a.csv", model="some/model"):
    Path(name).write_text(content, encoding="utf-8")
    record = f'gpt=pretrained("{model}"{options})'
    text = f'corpus c = read("{name}"{reading})\ntest t = predict(c, per={per}, record=[{record}])'
    return connlang.loads(text).train(jobs=1, backend="numpy").tests["t"]


@pytest.mark.parametrize(
    ("per", "bits"),
    [("word", [4, 5, 1, 5, 4, 1, 4, 4, 1]), ("region", [4, 6, 5, 5, 4, 5]), ("sentence", [10, 10, 9])],
)
def test_bits_are_gathered_for_tokens_regions_and_sentences(counting, per, bits):
    assert list(table_of(STORY, ", format=words", per=per).gpt) == bits
    assert counting.seen == ["Owls hoot.", "Crows caw.", "Hens nap."]


def test_a_story_or_a_running_text_is_one_passage(counting):
    assert list(table_of(STORY, ", format=words", ", context=item").gpt) == [4, 6, 6, 5, 4, 5]
    table_of("Owls hoot. Crows\ncaw.\n\nHens nap.", ", format=prose", ", context=item", "word", "a.txt")
    assert sorted(counting.seen) == ["Hens nap.", "Owls hoot. Crows caw.", "Owls hoot. Crows caw. Hens nap."]


def test_a_shuffled_mix_keeps_its_stories(counting):
    Path("a.csv").write_text(STORY)
    text = """
        corpus a = read("a.csv", format=words)
        corpus c = mix([a], items=6)
        test t = predict(c, per=region, record=[gpt=pretrained("some/model", context=item)])
    """
    table = connlang.loads(text).train(jobs=1, backend="numpy").tests["t"]
    assert list(table.gpt[table.word == "Crows"]) == [6, 6]


def test_the_model_sees_words_that_the_network_does_not_know(counting):
    table_of("Rare owls\nowls owls", ", vocabulary=1", per="word", name="a.txt")
    assert counting.seen == ["Rare owls", "owls owls"]


def test_minimal_pairs_are_judged(counting):
    Path("a.csv").write_text(
        "sentence_good,sentence_bad\nOwls hoot.,Owls hoots.\nIt hoots.,It hoot.\nI nap.,I naps.\n"
    )
    text = """
        corpus c = read("a.csv")
        test t = predict(c, per=sentence, record=[gpt=pretrained("m")])
        result r = lower(t.gpt, acceptable)
    """
    assert connlang.loads(text).train(jobs=1, backend="numpy").results.value[0] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("content", "options", "warning"),
    [
        ("sentence\nOwls hoot .\n", "", "a space before punctuation in 1 passage: `hoot .`"),
        ("sentence\nIt isn’t late.\n", "", "a curly apostrophe"),
        ("item,sentence\n1,Owls hoot.\n1,Crows caw.\n", ", context=item", "each is scored alone"),
    ],
)
def test_text_that_the_model_takes_otherwise_than_it_is_meant_is_warned_of(
    counting, content, options, warning
):
    with pytest.warns(connlang.ConnlangWarning, match=warning):
        table_of(content, "", options, "sentence")


def test_a_context_that_is_lacking_is_warned_of(counting):
    with pytest.warns(connlang.ConnlangWarning, match="context begins anew 1 time"):
        table_of(
            "Owls hoot. Hens nap. Cats purr. Dogs bark. Bees hum.",
            ", format=prose, hold_out=0.2",
            ", context=item",
            "word",
            "a.txt",
        )
    with pytest.warns(connlang.ConnlangWarning, match="no item has several sentences"):
        connlang.surprisal(["Owls hoot.", "Hens nap."], context="item")


def test_it_is_loaded_once_for_all_subjects_and_never_again_for_that_run(counting):
    run = connlang.loads(NETWORK).train(jobs=1, backend="numpy", out="run")
    assert (counting.opened, len(counting.seen)) == (["some/model"], len(set(counting.seen)))
    (kept,) = Path("run/pretrained").iterdir()
    assert json.loads(kept.read_text())["conventions"] == {"start": True, "corrected": True, "space": False}
    assert "t.gpt is in bits, from some/model (revision first): each sentence alone, after a start" in str(
        run
    )
    again = connlang.open_run("run").network(2).test("t")
    assert list(again.gpt) == list(run.tests["t"].query("subject == 2 and update == 2").gpt)
    assert command("rerun", "run", "--jobs", 1).status == 0
    with pytest.warns(connlang.ConnlangWarning):
        connlang.loads(NETWORK, updates=3).train(jobs=1, out="run", extend=True)
    assert counting.opened == ["some/model"]


def test_an_extension_does_not_mix_two_revisions(counting, monkeypatch):
    connlang.loads(NETWORK).train(2, jobs=1, backend="numpy", out="run")
    monkeypatch.setattr(counting, "revision", "second")
    earlier, counting.seen = set(counting.seen), []
    with pytest.warns(connlang.ConnlangWarning):
        run = connlang.loads(NETWORK).train(3, jobs=1, out="run", extend=True)
    assert earlier < set(counting.seen)
    assert "revision second" in str(run)


def test_a_folder_is_sought_beside_the_model_file(counting):
    Path("study/mine").mkdir(parents=True)
    Path("study/m.conn").write_text(NETWORK.replace("some/model", "mine"))
    connlang.load("study/m.conn").train(jobs=1, backend="numpy")
    assert counting.opened == [Path("study/mine")]


def test_a_model_that_cannot_be_had_leaves_no_run_behind(monkeypatch):
    def refuse(model, revision):
        raise connlang.Mistake("no such model")

    monkeypatch.setattr(pretrained, "Scorer", refuse)
    with pytest.raises(connlang.Mistake, match=r"(?s)no such model.*pretrained\("):
        connlang.loads(NETWORK).train(jobs=1, out="run")
    assert not Path("run/run.json").exists()


@pytest.mark.slow
def test_workers_read_the_numbers_and_load_no_model(counting):
    apart, alone = (connlang.loads(NETWORK).train(jobs=jobs, backend="numpy").tests["t"] for jobs in (2, 1))
    pd.testing.assert_frame_equal(apart, alone)


def test_the_command_gives_a_row_for_each_written_word_and_names_its_conventions(counting):
    Path("a.csv").write_text('item,kind,sentence\n7,a,"Well, owls hoot."\n')
    ending = command("surprisal", "a.csv", "--model", "some/model", "--no-corrected")
    rows = [line.split("\t") for line in ending.out.splitlines()]
    assert rows[0] == ["item", "sentence", "kind", "position", "word", "surprisal"]
    assert [row[4:] for row in rows[1:]] == [["Well,", "5"], ["owls", "5"], ["hoot.", "6"]]
    assert "not corrected for word ends" in ending.err
    assert command("surprisal", "a.csv", "-o", "a.csv").status == 2


def test_a_data_frame_keeps_its_rows_and_its_columns(counting):
    frame = pd.DataFrame({"trial": [2, 2, 1], "word": ["None", "came.", "Go!"], "surprisal": [1.5, 2.5, 3.5]})
    told = []
    found = connlang.surprisal(frame, item="trial", progress=lambda *news: told.append(news))
    assert found[["word", "item.surprisal", "computed.surprisal"]].values.tolist() == [
        ["None", 1.5, 4],
        ["came.", 2.5, 6],
        ["Go!", 3.5, 3],
    ]
    assert (told, "openai-community/gpt2" in found.attrs["conventions"]) == ([(1, 1)], True)
    with pytest.raises(connlang.Mistake, match="keep_default_na"):
        connlang.surprisal(frame.assign(word=[None, "came.", "Go!"]), item="trial")


def test_regions_words_and_readers_can_each_have_the_rows(counting):
    marked = ["The owl | hoots."]
    assert list(connlang.surprisal(marked, regions="|").surprisal) == [7, 7]
    assert connlang.surprisal(marked, regions="|", per="word")[["region", "surprisal"]].values.tolist() == [
        [1, 3],
        [1, 4],
        [2, 7],
    ]
    rows = pd.DataFrame(
        {
            "who": ["b", "a", "a"],
            "item": 1,
            "position": [2, 1, 2],
            "word": ["nap", "I", "nap"],
            "rt": [3, 1, 2],
        }
    )
    with pytest.warns(connlang.ConnlangWarning, match="only one row"):
        found = connlang.surprisal(rows, reader="who")
    assert found[["who", "rt", "surprisal"]].values.tolist() == [
        ["a", 1, 1],
        ["a", 2, 4],
        ["b", 3, 4],
    ]


@pytest.mark.slow
def test_a_file_and_the_command_give_the_published_surprisals(shared):
    needs_model(GPT2)
    folder = shared / "reference" / "pretrained"
    flags = "--item", "item", "--item", "condition", "--space", "--no-corrected", "-o", "sap.csv"
    assert command("surprisal", folder / "gpt2-sap.tsv", *flags).status == 0
    found = pd.read_csv("sap.csv")
    assert (found["computed.surprisal"] * np.log(2) - found["item.surprisal"]).abs().max() < 0.002
    text = (folder / "gpt2-ucl.tsv").read_text(encoding="utf-8")
    table = table_of(
        text, ', format=words, item="sentence_number"', ", context=item", name="a.tsv", model=GPT2
    )
    assert len(table) == 1931
    assert ((table.gpt - table.corrected).abs() < np.where(table.position == 1, 0.05, 0.002)).all()


@pytest.mark.slow
def test_with_no_start_token_only_the_first_word_of_a_story_is_empty():
    needs_model(DISTIL)
    table = table_of(STORY, ", format=words", ", context=item, start=false", model=DISTIL)
    assert list(table.gpt.isna()) == [True, False, False, False, True, False]


@pytest.mark.slow
def test_the_garden_path_figure_has_three_models_and_the_sample_gives_back_its_slope():
    needs_model(GPT2)
    numbers = connlang.load("garden_path", epochs=1).train(2, jobs=1).plot("regions").numbers
    assert list(dict.fromkeys(numbers.panel)) == ["network", "trigram", "gpt"]
    assert numbers.low.notna().all()
    with pytest.warns(connlang.ConnlangWarning, match="<unk>"):
        cost = connlang.load("reading_times", epochs=1).train(jobs=1).results.iloc[0]
    assert 0 < cost.low < 0.015 < cost.high
