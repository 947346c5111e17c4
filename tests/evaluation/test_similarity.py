"""`similarity` and its statistics give SciPy's numbers, and saved runs keep them."""

import itertools
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform

import connlang
from connlang.base import limits
from connlang.base.errors import ConnlangWarning, Mistake
from tests.evaluation.support import examined, told, warnings_of

NETWORK = """
param updates = 0
corpus items = read("items.csv")
layer input   = previous_word()
layer context = copy(hidden)
layer hidden  = tanh(5)
layer output  = softmax(@words)
link input, context -> hidden -> output
target output = next_word()
subjects (count=4)
train (on=items, updates=updates, test_every=5)
"""
# The items and their ratings are model-written.
WORDS = ["owl", "crow", "wren", "hawk", "dog", "cat", "fox", "cow"]
ITEMS = "sentence,kind,size\n" + "".join(
    f"the [{word}] sat .,{'bird' if n < 4 else 'beast'},{n * n}\n" for n, word in enumerate(WORDS)
)
BARE_WORDS = "sentence\n" + "\n".join(WORDS)
RATINGS = "Word 1,Word 2,Rating\nowl,crow,6\nCrow,Owl,7\ndog,owl,2\ncat,dog,5.5\nfox,cow,NA\nowl,emu,6\n"


def model(options="", more="", items=ITEMS, ratings=RATINGS, network=NETWORK, **parameters):
    Path("items.csv").write_text(items, encoding="utf-8")
    Path("ratings.csv").write_text(ratings, encoding="utf-8")
    test = f"test t = similarity(items, layer=hidden{options and ', '}{options})\n"
    Path("m.conn").write_text(network + test + more, encoding="utf-8")
    return connlang.load("m.conn", **parameters)


def network(*arguments, **named):
    return model(*arguments, **named).network(backend="numpy", dtype="float64")


def states(made, sentence, tick, layer="hidden"):
    return [made.trace(sentence.format(word)).activations[layer][tick] for word in WORDS]


@pytest.mark.parametrize("metric", ["city_block", "euclidean", "cosine", "correlation"])
@pytest.mark.parametrize(("word", "tick"), [("last", 3), ("critical", 2)])
def test_distances_are_those_of_the_states_once_the_word_is_heard(here, metric, word, tick):
    made = network(f"by={metric}, word={word}, against=output")
    table = made.test("t")
    for column, layer in (("distance", "hidden"), ("distance.output", "output")):
        assert np.allclose(
            table[column], pdist(states(made, "the {} sat .", tick, layer), metric.replace("_", ""))
        )
    assert list(zip(table["first.item"], table["second.item"], strict=True)) == list(
        itertools.combinations(range(1, 9), 2)
    )


@pytest.mark.parametrize("metric", ["city_block", "euclidean", "cosine", "correlation"])
def test_change_measures_a_distance_as_similarity_does(here, metric):
    made = network(more=f"test u = predict(items, record=[moved=change(hidden, by={metric})])")
    first, second = made.trace("the owl sat .").activations["hidden"][:2]
    assert made.test("u")["moved"][1] == pytest.approx(pdist([first, second], metric.replace("_", ""))[0])


@pytest.mark.parametrize("restart", ["", ", restart=never"])
def test_single_words_are_heard_each_by_itself_and_once(here, restart):
    text = NETWORK.replace("test_every=5", "test_every=5" + restart)
    made = network(items=BARE_WORDS + "\nowl\n", network=text)
    assert np.allclose(made.test("t")["distance"], pdist(states(made, "{} owl", 1)))


def test_patterns_are_compared_too(here):
    text = (
        'corpus items = read("items.csv")\nlayer hidden = columns(["a", "b"])\nlayer out = logistic(1)\n'
        'link hidden -> out\ntarget out = columns(["y"])\ntrain (on=items, updates=0)\n'
    )
    table = network(items="a,b,y\n0,0,0\n3,4,1\n0,4,1\n", network=text).test("t")
    assert list(table["distance"]) == [5, 4, 3]


def test_columns_are_compared_and_an_empty_cell_has_no_comparison(here):
    table = network('column=["Kind", "size"]', items=ITEMS.replace("beast,49", ",")).test("t")
    assert list(table["differs.kind"][:6]) == [False] * 3 + [True] * 3
    assert list(table["gap.size"][7:12]) == [3, 8, 15, 24, 35]
    assert table.loc[6, ["differs.kind", "gap.size"]].isna().all() and table["gap.kind"].isna().all()


def test_judgements_match_in_either_order_and_are_averaged(here):
    made = network('judgements="ratings.csv"', items=BARE_WORDS)
    rated = examined(made)[0].dropna().set_index(["first.sentence", "second.sentence"])["judged.rating"]
    assert {tuple(each.rstrip(" .") for each in pair): own for pair, own in rated.items()} == {
        ("owl", "crow"): 6.5,
        ("owl", "dog"): 2,
        ("dog", "cat"): 5.5,
    }
    assert any("`emu`" in each for each in warnings_of(made))


def test_judgements_can_have_another_encoding_or_lie_on_a_sheet(here):
    Path("old.csv").write_text("first,second,Nähe\n1,2,4\n", encoding="cp1252")
    assert network('judgements="old.csv", encoding="cp1252"').test("t")["judged.nähe"][0] == 4
    book = openpyxl.Workbook()
    for name, rating in (("pilot", 1), ("main", 5)):
        sheet = book.create_sheet(name)
        sheet.append(["first", "second", "rating"])
        sheet.append([1, 2, rating])
    book.save("both.xlsx")
    assert network('judgements="both.xlsx", sheet="main"').test("t")["judged.rating"][0] == 5
    with pytest.raises(Mistake, match="but there is none"):
        network('sheet="main"')


def test_judgements_can_name_items_by_number(here):
    table = network('judgements="ratings.csv"', ratings="rater,first,second,r\n9,3,1,4\n").test("t")
    assert table["judged.r"][1] == 4 and table["judged.r"].count() == 1


def test_lost_states_give_empty_rows_and_say_why(here):
    table, notices = examined(network("by=cosine, lesion=silence(hidden)"))
    assert table["distance"].isna().all() and told(notices, "by=euclidean") == 28
    made = network()
    made.weights["input->hidden"][0, 0] = np.nan
    table, notices = examined(made)
    assert table["distance"].isna().all() and told(notices, "diverged") == 28


@pytest.mark.parametrize(
    ("named", "words"),
    [
        ({"options": 'column="knid"'}, "no column `knid`"),
        ({"options": "word=critical", "items": BARE_WORDS}, "has no critical word"),
        ({"items": "sentence\na .\nb .\na .\n"}, "has 2"),
        ({"options": 'judgements="ratings.csv"'}, "name no pair"),
        (
            {"options": 'judgements="ratings.csv"', "ratings": ",owl,dog\nowl,7,2\ndog,2,7\n"},
            "a row for each",
        ),
        ({"options": 'judgements="ratings.csv"', "ratings": RATINGS + "owl,fox,3x\n"}, "ratings.csv:8"),
        ({"more": "result r = slope(t.distance, t.first.item)"}, "pairs that share items"),
        ({"more": "test p = predict(items)\nresult r = consistency(p.loss)"}, "no `similarity` test"),
        (
            {
                "more": "result r = consistency(t.distance)",
                "network": NETWORK.replace(
                    'read("items.csv")', 'generate("animals", language=english, items=9)'
                ),
            },
            "its own items",
        ),
    ],
)
def test_what_cannot_be_done_is_refused(here, named, words):
    with pytest.raises(Mistake, match=words):
        network(**named).test("t")


def test_too_many_items_are_refused(here, monkeypatch):
    monkeypatch.setattr(limits, "COMPARED_ITEMS", 7)
    with pytest.raises(Mistake, match="3 to 7"):
        network().test("t")


def test_a_run_has_scipys_numbers_and_reopens_extends_and_is_drawn(here):
    more = """
    test kept = decode(items, layer=hidden, column="kind")
    result layers   = spearman(t.distance, t.distance.output)
    result subjects = consistency(t.distance)
    result sizes    = cor(t.distance, t.gap.size, over=items)
    result rated    = spearman(t.distance, -judged.r)
    result read     = mean(kept.correct, critical)
    """
    ratings = "first,second,r\n" + "".join(f"{a},{b},{a * b % 7}\n" for a in range(1, 9) for b in range(1, a))
    options = 'against=output, column=["kind", "size"], judgements="ratings.csv"'
    model(options, more, ratings=ratings, updates=5).train(out="run", backend="numpy", jobs=1)
    with pytest.warns(ConnlangWarning, match="superseded"):
        model(options, more, ratings=ratings, updates=10).train(out="run", extend=True, jobs=1)
    Path("ratings.csv").unlink()
    run = connlang.open_run("run")
    results, tables = run.results.set_index("result"), run.tests["t"].query("update == 10").groupby("subject")
    for name, column, sign in (("layers", "distance.output", 1), ("rated", "judged.r", -1)):
        own = [stats.spearmanr(each["distance"], sign * each[column])[0] for _, each in tables]
        assert results["value"][name] == pytest.approx(np.mean(own), abs=1e-5)
    distances = np.array([each["distance"] for _, each in tables])
    between = squareform(stats.spearmanr(distances.T)[0], checks=False)
    assert results["value"]["subjects"] == pytest.approx(between.mean(), abs=1e-5)

    gaps, pairs = tables.get_group(1)["gap.size"].to_numpy(), np.array(np.triu_indices(8, 1))
    kept = [(pairs != item).all(0) for item in range(8)]
    without = [np.mean([stats.pearsonr(each[rows], gaps[rows])[0] for each in distances]) for rows in kept]
    reach = stats.t.ppf(0.975, 7) * np.sqrt(7 * np.var(without))
    assert results["high"]["sizes"] - results["value"]["sizes"] == pytest.approx(reach, abs=1e-4)

    again = run.network(subject=2)
    assert np.allclose(
        again.test("t")[["distance", "judged.r"]], tables.get_group(2)[["distance", "judged.r"]]
    )
    assert list(again.test("kept")["correct"]) == list(
        run.tests["kept"].query("update == 10 and subject == 2")["correct"]
    )
    (image,) = run.plot("similarity", subject=2).axes[0].images
    by_kind = [4, 5, 6, 7, 0, 1, 2, 3]
    assert np.allclose(image.get_array(), squareform(distances[1])[np.ix_(by_kind, by_kind)])
    assert run.plot("contrast", test="kept", by="position").points


def test_each_layer_is_taken_once_the_word_has_reached_it():
    network = connlang.loads("""
        corpus items = sentences("the owl", "the fox", "the hen")
        layer now = this_word()
        layer last = copy(now, reset=0)
        layer output = softmax(@words)
        link last -> output
        target output = next_word()
        test t = similarity(items, layer=last, against=now)""").network(backend="numpy")
    table = network.test("t")
    assert table["distance"].tolist() == table["distance.now"].tolist() == pytest.approx([2**0.5] * 3)


def test_a_context_is_taken_a_tick_after_the_layer_that_it_copies(here):
    table = network("against=context").test("t")
    assert table["distance.context"].tolist() == table["distance"].tolist()


def test_items_that_are_alike_up_to_the_critical_word_count_once(here):
    items = "sentence,verb\n" + "".join(f"the [{n}] {v} .,{v}\n" for n in WORDS[:4] for v in ("sat", "ran"))
    with pytest.warns(connlang.ConnlangWarning, match="count as that one: `the owl ran .`"):
        assert len(network("word=critical", items=items).test("t")) == 6
    with pytest.warns(connlang.ConnlangWarning, match="any network would put them at a distance of 0"):
        table = network('word=critical, column="verb"', items=items).test("t")
    assert (len(table), table.distance.isna().sum()) == (28, 4)
    assert table.distance.min() > 0


def test_judgements_go_to_the_item_of_their_own_spelling(here):
    items, options = "sentence\nblack bird\nblackbird\ncrow\n", 'judgements="ratings.csv"'
    ratings = "first,second,rating\nblack bird,crow,1\nBlackbird.,crow,7\n"
    table = network(options, items=items, ratings=ratings).test("t")
    assert table["judged.rating"].tolist()[1:] == [1, 7]
    with pytest.raises(connlang.Mistake, match="could be `black bird` or `blackbird`"):
        network(options, items=items, ratings=f"{ratings}bla ckbird,crow,2\n").test("t")
