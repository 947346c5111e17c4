"""The report's samples of answers and mistakes, against the runs' own tables."""

import re
from pathlib import Path

import pytest

import connlang
from connlang.figures.report.samples import sections
from connlang.figures.report.samples.marking import compared, side_by_side
from connlang.figures.selection import FigureOptions, Selection
from connlang.procedures.lesions import INTACT
from connlang.runs.store.reader import SavedRun
from tests.figures import browsers
from tests.figures.conftest import trained
from tests.support import SRN
from tests.understanding.support import LABELS, SLOTS
from tests.wired.support import READING

FIXTURES = Path(__file__).parents[1] / "fixtures"
READERS = 'read("reading_sample.csv", format=words, reader="reader")'
SIGNS = {"wrong": "*", "missing": "-", "current": ">"}

WORDS = f"""{SRN}
train (on=heard, updates=60, rate=rate, test_every=30)
subjects (count=2)
test next    = predict(heard, repeats=2, lesion=silence(hidden, each=unit))
test primed  = predict(heard, at=end, after=prime(heard, rate=0.1, items=5, lag=[0, 1], fillers=heard))
test whole   = predict(heard, per=sentence, at=[30])
test said    = produce(heard, limit=6, at=end)
test spelt   = produce(heard, limit=6, per=word, at=end)
test lenient = produce(heard, limit=6, forgive=@animate, choose=sample, at=end)
test tree    = cluster(heard, layer=hidden, at=end)
test read    = decode(heard, layer=hidden, column="structure", at=end)
test apart   = similarity(heard, layer=hidden, at=end)
"""

FORMS = """
corpus known = table(columns=["stem", "past", "response"], rows=[
  ["a b", "a d", "weak"], ["b a", "b d", "weak"], ["a a", "b b", "strong"], ["d d", "d a", "strong"]])
corpus new = table(columns=["stem", "past"], rows=[["a b", "a d"], ["d b", "d d"], ["d d", "d a"]])
code sound = random(6)
layer input  = form("stem", [sound, sound])
layer output = logistic(12)
link input -> output
target output = form("past", [sound, sound])
param updates = 4
train (on=known, updates=updates, rate=0.5, first=3)
subjects (count=2)
test old   = respond(known)
test wug   = respond(new)
test units = predict(new)
test apart = similarity(known, layer=output)
variant longer { param updates = 600 }
"""

SEQUENCES = """
corpus moves = read("moves.csv", format=ticks, item="trial")
layer input  = columns("a", "b")
layer output = logistic(1)
link input -> output
target output = columns("out")
train (on=moves, updates=5)
subjects (count=1)
test t     = predict(moves)
test apart = similarity(moves, layer=output)
"""


def run_of(text, **options):
    return trained(connlang.loads(text), backend="numpy", **options)


def samples_of(run):
    return sections.samples(Selection(SavedRun(Path(getattr(run, "path", run))), FigureOptions()))


def blocks_of(run, place=0):
    return {each.test: each.blocks[place] for each in samples_of(run).sections}


def text(pieces):
    return " ".join(SIGNS.get(each.mark, "") + each.text for each in pieces)


def last(run, test):
    rows = run.tests[test]
    return rows[rows["update"] == rows["update"].max()]


def intact(rows):
    return rows[rows["silenced"] == INTACT]


def counts(cells):
    return int((~cells).sum()), int(cells.sum())


@pytest.fixture(scope="module")
def words():
    return run_of(WORDS)


@pytest.fixture(scope="module")
def word_blocks(words):
    return blocks_of(words)


@pytest.fixture(scope="module")
def forms():
    return run_of(FORMS)


@pytest.mark.parametrize(
    ("said", "marked"),
    [
        ("girl ga apple o eats .", "*girl ga *apple o eats ."),
        ("dog ga o eats .", "dog ga -girl o eats ."),
        ("dog dog ga girl o eats .", "dog *dog ga girl o eats ."),
        ("dog wa girl o sees .", "dog wa girl o *sees ."),
        (".", "-dog -ga -girl -o -eats ."),
    ],
)
def test_wrong_and_missing_words_are_marked(said, marked):
    assert text(compared(said.split(), ["dog", "ga", "girl", "o", "eats", "."], {"wa": "ga"})) == marked


def test_a_late_mistake_in_a_long_sentence_is_in_view():
    given, wanted = side_by_side(["a"] * 200 + ["b"] * 100, ["a"] * 201 + ["b"] * 99, {})
    assert text(given) == " ".join(["(192 before)", *"a" * 8, "*b", *"b" * 15, "(84 more)"])
    assert text(wanted).startswith("(192 before) " + "a " * 9 + "b")


@pytest.mark.parametrize(
    ("said", "mistake", "nearest"),
    [
        ("the dog chases the dog .", "wrong_word", "the dog chases the boy ."),
        ("the boy is chases by the cat .", "wrong_word", "the boy is chases by the dog ."),
        ("the boy chases the dog .", "role_exchange", "the dog chases the boy ."),
        ("the boy is chases .", "omission", "the boy is chases by the dog ."),
        ("the dog chases chases the boy .", "other", "the dog chases the boy ."),
    ],
)
def test_the_nearest_saying_is_not_always_the_items_own(said, mistake, nearest):
    model = connlang.loads(
        f"""{SRN}
corpus one = table(columns=["sentence", "message"], grammar="animals", language=english,
                   rows=[["the boy is chases by the dog .", "ACTION=CHASES AGENT=DOG PATIENT=BOY"]])
"""
    )
    sample = model._study.simulations["base"].corpora["one"].sample(1, 1)
    item, language = sample.items[0], sample.languages[0]
    assert language.score(item, said.split()).mistake == mistake
    assert " ".join(language.nearest_saying(item, said.split())) == nearest


def test_every_test_has_samples(words, word_blocks):
    assert list(word_blocks) == list(words.tests)
    assert all(len(each.samples) >= 6 for each in word_blocks.values())


def test_counts_are_those_of_the_tables(words, word_blocks):
    verdicts = {
        "next": last(words, "next").pipe(intact)["correct"],
        "primed": last(words, "primed")["correct"],
        "whole": last(words, "whole")["correct"],
        "read": last(words, "read")["correct"].dropna().astype(bool),
    }
    for test in ("said", "spelt"):
        rows = last(words, "said")
        verdicts[test] = rows["meaning"].astype(bool)
        kinds = {each.name: each.number for each in word_blocks[test].breakdowns[0].counts}
        assert kinds == rows["mistake"].value_counts().to_dict()
    for test, cells in verdicts.items():
        assert (word_blocks[test].wrong, word_blocks[test].right) == counts(cells), test
    assert "at update 30." in word_blocks["whole"].notes[0]
    assert [word_blocks[test].cases for test in ("tree", "apart")] == [
        len(last(words, test)) for test in ("tree", "apart")
    ]


def test_a_word_counts_once_however_many_read_it():
    model = SRN.replace('generate("animals", language=english, items=30)', READERS)
    run = run_of(
        f"{model}train (on=heard, updates=30)\nsubjects (count=2)\ntest t = predict(heard, per=region)"
    )
    rows, block = last(run, "t"), blocks_of(run)["t"]
    once = rows.drop_duplicates(["subject", "item", "position"])
    assert (block.wrong, block.right) == counts(once["correct"]) and len(once) < len(rows)
    sentences = set(once.groupby(["subject", "item"])["word"].agg(" ".join))
    assert {text(each.item[0][1]).replace(">", "") for each in block.samples} <= sentences


def test_a_sample_of_a_word_is_a_row_of_the_table(words, word_blocks):
    rows = last(words, "next").pipe(intact)
    for sample in word_blocks["next"].samples:
        context = sample.item[0][1]
        position = 1 + [each.mark for each in context].index("current")
        sentence = " ".join(each.text for each in context)
        own = rows[(rows["subject"] == sample.subject) & (rows["sentence"] == sentence)]
        row = own[own["position"] == position].iloc[0]
        assert (text(sample.wanted), sample.given[0].text) == (row["word"], row["predicted"])
        assert (sample.is_wrong, sample.trained) == (not row["correct"], "yes")


def test_mistakes_come_first_and_spread_over_conditions(word_blocks):
    samples = word_blocks["primed"].samples
    assert [each.is_wrong for each in samples] == [True] * 6 + [False] * 2
    assert {dict(each.conditions)["structure"] for each in samples[:6]} == {"active", "passive"}
    assert all(each.item[1][0] == "prime.sentence" for each in samples)


def test_wrong_sentences_are_marked_against_one_that_the_grammar_accepts(word_blocks):
    language = connlang.load_grammar("animals").language("english")
    for sample in word_blocks["said"].samples:
        message, wanted = text(sample.item[0][1]), text(sample.wanted)
        assert language.score(message, wanted).meaning
        assert any(each.mark in ("wrong", "missing") for each in sample.given) == sample.is_wrong


def test_a_forgiven_word_is_not_marked(word_blocks):
    animate = {"boy", "girl", "dog", "cat"}
    others = [
        each.text
        for sample in word_blocks["lenient"].samples
        for each in sample.given
        if sample.is_wrong and each.mark == "plain" and each.text not in text(sample.wanted).split()
    ]
    assert others and set(others) <= animate


def test_unjudged_samples_run_from_the_lowest_to_the_highest(words, word_blocks):
    shown = [float(each.measures[0][1]) for each in word_blocks["apart"].samples]
    distances = last(words, "apart")["distance"]
    assert shown == sorted(shown)
    assert [shown[0], shown[-1]] == pytest.approx([distances.min(), distances.max()], abs=1e-3)


def test_forms_are_shown_in_their_symbols_with_wrong_slots_marked(forms):
    rows, block = forms.tests["old"].query("variant == 'base' and update == 4"), blocks_of(forms)["old"]
    assert (block.wrong, block.right) == counts(rows["correct"]) and block.wrong
    for sample in block.samples:
        row = rows[(rows["subject"] == sample.subject) & (rows["stem"] == text(sample.item[0][1]))].iloc[0]
        slots = ["*" * (not row[f"correct.{n}"]) + row[f"response.{n}"] for n in (1, 2)]
        assert (text(sample.wanted), text(sample.given)) == (row["past"], " ".join(slots))
        assert sample.conditions == [("item.response", row["item.response"])]


@pytest.mark.parametrize("test", ["wug", "units"])
def test_a_form_counts_as_trained_once_training_has_reached_it(forms, test):
    samples = blocks_of(forms, 1)[test].samples
    found = {text(each.item[0][1]): (text(each.wanted), each.trained) for each in samples}
    assert found == {"a b": ("a d", "yes"), "d b": ("d d", "no"), "d d": ("d a", "no")}
    assert {text(each.given) for each in samples if each.trained == "yes"} == {"a d"}


def test_pairs_of_forms_are_shown_as_forms(forms):
    lines = blocks_of(forms)["apart"].samples[0].item
    assert [label for label, _ in lines] == ["first.stem", "second.stem"]
    assert all(re.fullmatch("[abd] [abd]", text(pieces)) for _, pieces in lines)


def test_a_pattern_is_right_if_all_its_outputs_are():
    run = connlang.open_run(FIXTURES / "run_format_2" / "patterns")
    rows, block = last(run, "answers"), blocks_of(run)["answers"]
    assert (block.wrong, block.right) == counts(rows.groupby("item")["correct"].all())
    assert f"Of {len(rows)} outputs, {counts(rows['correct'])[0]} are wrong." in block.notes[-1]
    assert {text(each.item[0][1]) for each in block.samples} == {"a=0 b=0", "a=0 b=1", "a=1 b=0", "a=1 b=1"}


def test_a_sequence_shows_the_pattern_of_each_tick(tmp_path):
    ticks = ["1,0,1,1", "1,1,1,0", "2,1,0,1", "2,0,0,", "3,0,0,0"]
    (tmp_path / "moves.csv").write_text("\n".join(["trial,a,b,out", *ticks]))
    (tmp_path / "moves.conn").write_text(SEQUENCES)
    blocks = blocks_of(trained(connlang.load(tmp_path / "moves.conn"), backend="numpy"))
    shown = {(text(each.item[0][1]), text(each.wanted)) for each in blocks["t"].samples}
    assert shown == {("a=0 b=1", "out=1"), ("a=1 b=1", "out=0"), ("a=1 b=0", "out=1"), ("a=0 b=0", "out=0")}
    assert (blocks["t"].cases, blocks["t"].wrong + blocks["t"].right) == (5, 4)
    assert [label for label, _ in blocks["apart"].samples[0].item] == ["first.item", "second.item"]


def test_a_listener_is_judged_at_its_last_word_role_by_role():
    run = run_of(f"{SLOTS}train (on=heard, updates=1)\nsubjects (count=3)\ntest t = comprehend(heard)")
    rows, block = last(run, "t").query("last"), blocks_of(run)["t"]
    assert (block.wrong, block.right) == counts(rows["understood"]) and block.wrong
    for sample in block.samples:
        own = rows[(rows["subject"] == sample.subject) & (rows["sentence"] == text(sample.item[0][1]))]
        marks = [each.mark == "plain" for each in sample.given if each.mark != "note"]
        assert sum(marks) / len(marks) == pytest.approx(own["roles_correct"].item())
        assert text(sample.wanted) in ("AGENT=OWL ACTION=SEES PATIENT=FOX", "AGENT=FOX ACTION=HOOTS")


def test_a_label_is_set_beside_the_words_own():
    run = run_of(f"{LABELS}train (on=heard, updates=1)\nsubjects (count=1)\ntest t = predict(heard)")
    labels = {"owl": "noun", "fox": "noun", "sees": "verb", "hoots": "verb", ".": "end"}
    samples = blocks_of(run)["t"].samples
    current = [next(each.text for each in sample.item[0][1] if each.mark == "current") for sample in samples]
    assert samples and [text(each.wanted) for each in samples] == [labels[word] for word in current]


def test_a_hand_wired_network_counts_each_item_at_its_last_cycle():
    shown = 'table(columns=["word", "right"], rows=[["work", "work"], ["fork", "weak"], ["word", ""]])'
    run = run_of(f'{READING}corpus c = {shown}\ntest t = respond(c, answer="right", class="kind", per=cycle)')
    block = blocks_of(run)["t"]
    assert (block.wrong, block.right, block.cases) == (1, 1, 3)
    assert "It leaves out 1 with no verdict." in block.notes
    wrong = block.samples[0]
    assert (text(wrong.wanted), text(wrong.given), wrong.remarks, wrong.trained) == (
        "weak",
        "*fork",
        ["tool"],
        "",
    )


def test_networks_that_diverged_are_left_out(diverging):
    (section,) = samples_of(diverging).sections
    assert [(each.group, each.cases) for each in section.blocks] == [("rate=0.01", 6)]


def test_what_has_no_room_is_counted(forms, monkeypatch):
    monkeypatch.setattr(sections, "_MOST_TESTS", 3)
    monkeypatch.setattr(sections, "_MOST_BLOCKS", 3)
    found = samples_of(forms)
    assert [(len(each.blocks), each.left_out) for each in found.sections] == [(1, 1)] * 3
    assert found.left_out == ["apart"]


@pytest.mark.parametrize("manifest", sorted(FIXTURES.glob("**/run.json")), ids=lambda path: path.parent.name)
def test_runs_of_older_releases_have_samples_that_agree_with_their_means(manifest):
    saved, found = SavedRun(manifest.parent), samples_of(manifest.parent)
    assert {each.test for each in found.sections} == set(saved.tests)
    assert all(block.samples for each in found.sections for block in each.blocks)
    for section in (each for each in found.sections if each.procedure in ("produce", "respond")):
        rows, block = saved.test_frame(section.test), section.blocks[0]
        rows = rows[(rows["update"] == rows["update"].max()) & (rows["variant"] == rows["variant"].iloc[0])]
        rows = rows[rows["position"] == 1] if "position" in rows else rows
        if block.verdict is None:  # the test has no right answers
            assert "correct" not in rows
        else:
            assert (block.wrong, block.right) == counts(rows[block.verdict.name].dropna().astype(bool))


@pytest.mark.slow
def test_the_page_shows_the_samples_and_fits_a_phone(forms, tmp_path):
    block = blocks_of(forms)["old"]
    with browsers.chromium() as browser:
        page = browser.new_page(offline=True, viewport={"width": 390, "height": 700})
        page.goto(forms.report(tmp_path / "report.html").as_uri())
        first = page.locator('#samples [data-test="old"] details').first
        assert f"base: {block.wrong} wrong of 8 answers" in first.inner_text()
        marked = [each.text for sample in block.samples for each in sample.given if each.mark == "wrong"]
        assert first.locator("mark").all_text_contents() == marked
        assert page.evaluate("document.getElementById('samples').scrollWidth") <= 390
