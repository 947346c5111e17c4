"""Tables with a row for each reader, and tables that are joined to a text."""

import random
import re
import warnings
from pathlib import Path

import pandas as pd
import pytest

import connlang
from tests.corpus.support import read, refusal, sentences
from tests.support import command

pytestmark = pytest.mark.usefixtures("here")

HEADER = "who,item,position,word,frequency,rt\n"
WORDS = {1: ["The", "owl", "hoots."], 2: ["Crows", "caw."], 10: ["Owls", "nap."]}
ROWS = [
    f"{who},{item},{position},{word},{len(word) * 7},{300 + 100 * number + 10 * item + position}\n"
    for number, who in enumerate(["ann", "bo"])
    for item, words in WORDS.items()
    for position, word in enumerate(words, 1)
]
OPTIONS = {"format": "words", "reader": "who"}
TEXT = "item,sentence\n1,The owl hoots.\n2,Crows caw.\n10,Owls nap.\n"


def run_of(corpora, results="", per="region", **files):
    for name, text in files.items():
        Path(f"{name}.csv").write_text(text, encoding="utf-8")
    return connlang.loads(f"{corpora}\ntest t = predict(c, per={per})\n{results}").train(
        jobs=1, backend="numpy"
    )


def by_reader(rows, results="", **options):
    corpus = 'corpus c = read("times.csv", format=words, reader="who")'
    return run_of(corpus, results, times=HEADER + "".join(rows), **options)


def joined(times, options='on=["item", "position"], reader="who"', results="", text=TEXT, **more):
    corpora = f'corpus text = read("text.csv")\ncorpus c = join(text, "times.csv", {options})'
    return run_of(corpora, results, times=times, text=text, **more)


def values(run):
    return dict(zip(run.results.result, run.results.value, strict=True))


def test_each_sentence_is_one_item_and_each_row_keeps_its_time():
    assert sentences(read("a.csv", HEADER + "".join(ROWS), **OPTIONS)) == [
        "the owl hoots .",
        "crows caw .",
        "owls nap .",
    ]
    table = by_reader(ROWS).tests["t"]
    found = table[["who", "item", "position", "word", "frequency", "rt"]].to_csv(header=False, index=False)
    assert sorted(found.split()) == sorted(map(str.strip, ROWS))
    assert list(table.reader) == list(table.who)


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_the_rows_changes_nothing(seed):
    shuffled = random.Random(seed).sample(ROWS, len(ROWS))
    pd.testing.assert_frame_equal(by_reader(shuffled).tests["t"], by_reader(ROWS).tests["t"])


def test_a_lag_is_the_word_before_even_if_the_reader_has_no_row_for_it():
    rows = [row for row in ROWS if not row.startswith("bo,1,2,")]
    picked = 'who == "bo", item == 1, position == 3'
    results = f"""
        result of_word = mean(lag(t.frequency), {picked})
        result own = count(lag(t.rt), {picked})
        result two_back = mean(lag(t.rt, 2), {picked})
        result others = mean(lag(t.rt), who == "ann", item == 1, position == 3)
        result at_start = count(lag(t.frequency), position == 1)
    """
    assert values(by_reader(rows, results)) == {
        "of_word": 21,
        "own": 0,
        "two_back": 411,
        "others": 312,
        "at_start": 0,
    }


def test_a_lag_runs_on_through_a_story_and_no_further():
    story = [(1, "Owls"), (1, "hoot."), (1, "Crows"), (1, "caw."), (2, "Hens"), (2, "nap.")]
    rows = [
        f"{who},{item},{n + 1},{word},0,{base + n}\n"
        for who, base in (("a", 10), ("b", 20))
        for n, (item, word) in enumerate(story)
    ]
    results = """
        result on = mean(lag(t.rt), word == "Crows", who == "b")
        result off = count(lag(t.rt), word == "Hens")
    """
    assert values(by_reader(rows, results)) == {"on": 21, "off": 0}


def test_tokens_repeat_their_readers_rows_and_sentences_have_none():
    assert len(by_reader(ROWS, per="word").tests["t"]) == 2 * 10
    assert len(by_reader(ROWS, per="sentence").tests["t"]) == 3


def test_a_mean_of_times_over_tokens_is_warned_of():
    with pytest.warns(connlang.ConnlangWarning, match="repeats it for each of its tokens"):
        by_reader(ROWS, "result r = mean(t.rt)", per="word")


def test_lower_compares_within_each_reader():
    rows = (
        "who,item,kind,position,word,rt\n"
        + "a,1,x,1,u,5\na,1,y,1,v,6\nb,1,x,1,u,9\nb,1,y,1,v,7\nc,1,x,1,u,1\n"
    )
    corpus = 'corpus c = read("times.csv", format=words, item=["item", "kind"], reader="who")'
    with pytest.warns(connlang.ConnlangWarning, match="the reader `c` has only one row"):
        run = run_of(corpus, 'result r = lower(t.rt, kind == "x")', times=rows)
    assert values(run) == {"r": 0.5}


def test_a_column_that_equals_the_computed_one_is_no_clash_and_one_that_differs_is():
    run = by_reader(ROWS, "result a = mean(t.position)\nresult b = mean(t.item.position)")
    assert values(run) == pytest.approx({"a": 12 / 7, "b": 12 / 7})
    with pytest.raises(connlang.Mistake, match="could mean 2 different things"):
        by_reader(["a,1,0,Owls,1,1\n", "a,1,1,nap,1,2\n"], "result a = mean(t.position)")


def test_positions_of_any_name_or_the_order_of_whole_sentences_place_the_words():
    shuffled = "who,item,Nummer,word\nb,1,2,nap\na,1,1,Owls\nb,1,3,now\na,1,3,now\n"
    assert sentences(read("a.csv", shuffled, **OPTIONS)) == ["owls nap now"]
    unnumbered = "who,item,word,rt\na,1,Owls,300\nb,1,Owls,250\na,1,nap,200\nb,1,nap,260\n"
    assert sentences(read("a.csv", unnumbered, **OPTIONS)) == ["owls nap"]


def test_items_whose_numbers_have_a_point_come_in_the_same_order():
    pointed = [re.sub(r"^(\w+,\d+)", r"\1.0", row) for row in ROWS]
    pd.testing.assert_frame_equal(by_reader(pointed).tests["t"], by_reader(ROWS).tests["t"])


def test_a_reader_is_one_however_the_name_is_spelt():
    (item,) = read("a.csv", "who,item,position,word\nP1,1,1,a\np1 ,01,2,b\n", **OPTIONS).items
    assert len(set(item.readings.readers)) == 1


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,1,1,Owls\nb,1,1,Crows\n", "the word is `Crows` here, but `Owls` in row 2"),
        ("a,1,1,Owls\na,1,1,Owls\n", "the reader `a` has two rows"),
        ("a,1,1,Owls\na,1,3,now\n", "`position` goes from 1 to 3"),
        ("a,1,2,nap\na,1,3,now\n", "its first word has no row"),
        ("a,1,1,Owls\n,1,2,nap\n", "this row has no reader in `who`"),
        ("a,1,1,Owls\na,1,,nap\n", "this row has no number in `position`"),
        ("a,1,1,Owls\na,,2,nap\n", "this row has nothing in `item`"),
    ],
)
def test_rows_that_make_no_one_sentence_are_refused(rows, cause):
    assert cause in refusal("a.csv", "who,item,position,word\n" + rows, **OPTIONS)


def test_unnumbered_rows_with_gaps_are_refused():
    assert "no column says where each word stands" in refusal(
        "a.csv", "who,item,word\na,1,x\na,1,y\nb,1,y\n", **OPTIONS
    )


def test_readers_rows_with_no_reader_named_point_to_the_option():
    assert 'reader="..."' in refusal("a.csv", HEADER + "".join(ROWS), format="words")


def test_a_join_gives_what_one_file_gives():
    columns = ["who", "item", "position", "word", "frequency", "rt"]
    found = joined(HEADER + "".join(reversed(ROWS))).tests["t"]
    pd.testing.assert_frame_equal(found[columns], by_reader(ROWS).tests["t"][columns])


def test_a_join_counts_the_rows_and_the_words_that_find_no_partner():
    rows = [row for row in ROWS if ",2,2," not in row] + ["ann,7,1,Hens,1,1\n", "ann,1,4,too,1,1\n"]
    with pytest.warns(connlang.ConnlangWarning) as caught:
        table = joined(HEADER + "".join(rows)).tests["t"]
    bare, lost = (str(each.message) for each in caught)
    assert "2 of the 14 rows of this table found no partner" in lost
    assert "`item` is 7 and `position` is 1" in lost
    assert "1 of the corpus's 7 words found no row" in bare
    assert table[table.word == "caw."].rt.isna().tolist() == [True]


def test_columns_may_have_other_names_and_words_other_punctuation():
    times = "trial,zone,token,rt\n1,1,the,1\n1,2,OWL,2\n1,3,hoots,3\n"
    run = joined(
        times, 'on=[item="trial", position="zone"], word="token"', text="item,sentence\n1,The owl hoots.\n"
    )
    assert run.tests["t"][["word", "rt"]].values.tolist() == [["The", 1], ["owl", 2], ["hoots.", 3]]


def test_norms_join_by_word_facts_of_readers_by_reader_and_ratings_by_item():
    corpora = """
        corpus a = read("times.csv", format=words, reader="who")
        corpus b = join(a, "norms.csv", on="word", reader=none)
        corpus d = join(b, "people.csv", on="who")
        corpus c = join(d, "ratings.csv", on="item")
    """
    files = {
        "norms": "word,age\nowl,4\nthe,2\n",
        "people": "who,span\nbo,6\nann,5\n",
        "ratings": "item,rating\n1,7\n2,8\n10,9\n",
    }
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*found no row")
        table = run_of(corpora, times=HEADER + "".join(ROWS), **files).tests["t"]
    row = table[(table.word == "owl") & (table.who == "bo")]
    assert row[["age", "span", "rating", "rt"]].values.tolist() == [[4, 6, 7, 412]]


@pytest.mark.parametrize(
    ("times", "options", "cause"),
    [
        (
            "item,position,word,rt\n1,2,hen,1\n",
            'on=["item", "position"]',
            "the corpus has `owl`, but this row has `hen`",
        ),
        ("item,position,rt\n1,1,1\n1,1,2\n", 'on=["item", "position"]', "name the readers' column"),
        (
            "item,position,rt\n1,0,1\n1,1,2\n",
            'on=["item", "position"]',
            "counts `position` from 0, and the corpus from 1",
        ),
        ("item,position,rt\n8,1,1\n", 'on=["item", "position"]', "no row of this table has a partner"),
        ("item,zone,rt\n1,1,1\n", 'on=["item", "zone"]', "the corpus has no column `zone`"),
        ("item,rt\n1,1\n", 'on=["item", "position"]', "this table has no column `position`"),
        ("item,kind,rt\n1,b,1\n", 'on="item"', "`kind` is `b` in this row, but `a` in its partner"),
    ],
)
def test_a_join_that_would_mislead_is_refused(times, options, cause):
    with pytest.raises(connlang.Mistake, match=cause):
        joined(times, options, text="item,kind,sentence\n1,a,The owl hoots.\n")


def test_a_readers_row_is_never_copied_to_each_condition():
    text, ratings = (
        "item,kind,sentence\n1,a,Owls | hoot.\n1,b,Owls | nap.\n",
        "who,item,type,rating\nann,1,a,7\nbo,1,b,2\n",
    )
    with pytest.raises(connlang.Mistake, match=r"(?s)fits several parts of the corpus.*such as `kind`"):
        joined(ratings, 'on="item", reader="who"', text=text)
    corpora = """
        corpus text = read("text.csv", regions="|")
        corpus c = join(text, "times.csv", on=[item="item", kind="type"], reader="who")
    """
    assert run_of(corpora).tests["t"][["word", "rating"]].values.tolist() == [
        ["Owls hoot.", 7],
        ["Owls nap.", 2],
    ]
    with pytest.raises(connlang.Mistake, match="give the test `per=region`"):
        run_of(corpora, "result r = mean(t.rating)", per="sentence")


def test_a_sentence_has_the_length_that_it_was_written_with():
    table = run_of('corpus c = read("text.csv")', per="sentence", text=TEXT).tests["t"]
    assert list(table.length) == [len("The owl hoots."), len("Crows caw."), len("Owls nap.")]


def test_a_parameter_can_name_a_column():
    assert values(by_reader(ROWS, 'param time = "rt"\nresult r = count(t.column(time))')) == {"r": 14}
    with pytest.raises(connlang.Mistake, match=r"(?s)no column `rtt`.*did you mean `rt`"):
        by_reader(ROWS, 'param time = "rtt"\nresult r = count(t.column(time))')


def test_a_saved_run_keeps_its_readers_rows():
    run = by_reader(ROWS).save("run")
    assert command("test", "run", "-o", "again.csv").status == 0
    assert list(pd.read_csv("again.csv").rt) == list(run.tests["t"].rt)
