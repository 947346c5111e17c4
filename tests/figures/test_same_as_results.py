"""A figure of a test's rows has the numbers of the `result` with the same formula."""

import pytest

import connlang

GRAMMAR = """
class noun = cat dog owl
language english {
  Sentence -> @noun "sleeps"           (structure=short)
  Sentence -> @noun "sees" "the" @noun (structure=long)
}
"""
MODEL = """
corpus heard  = generate("small.lang", items=12)
corpus probes = generate("small.lang", items=10, shared=true)
layer input  = previous_word()
layer output = softmax(@words)
link input -> output
target output = next_word()
train (on=heard, epochs=2, rate=0.1)
subjects (count=4)
test t   = predict(probes, record=[bigram=ngram(2)])
test own = predict(heard, record=[bigram=ngram(2)])
"""


def trained(here, text, **options):
    (here / "small.lang").write_text(GRAMMAR, encoding="utf-8")
    return connlang.loads(text).train(backend="numpy", jobs=1, **options)


def assert_same(picture, results):
    columns = ["value", "low", "high"]
    assert picture.numbers[columns].to_numpy(float) == pytest.approx(
        results[columns].to_numpy(float), abs=1e-5
    )


@pytest.mark.parametrize(
    ("test", "measure", "over"),
    [
        ("t", "bigram", None),
        ("own", "bigram", None),
        ("t", "surprisal", "items"),
        ("t", "surprisal", "subjects, items"),
        ("own", "surprisal", "subjects, items"),
        ("t", "bigram", "subjects"),
    ],
)
def test_an_interval_runs_over_the_same(here, test, measure, over):
    stated = f", over=[{over}]" if over else ""
    run = trained(here, f"{MODEL}result r = mean({test}.{measure}, by=position > 2{stated})")
    assert_same(run.plot("contrast", test=test, measure=measure, by="position > 2", over=over), run.results)


def test_each_sentence_of_a_story_is_an_item_and_readers_may_lack_rows(here):
    rows = [
        f"{reader},{story},{n},{word},{300 + 17 * ((7 * n + story + 3 * reader) % 11)}"
        for reader in (1, 2)
        for story in (1, 2)
        for n, word in enumerate(("The dog ran. The man saw the dog. " * (2 * story)).split(), 1)
        if reader == 1 or n % 5
    ]
    (here / "story.csv").write_text("\n".join(["reader,item,position,word,rt", *rows]), encoding="utf-8")
    model = """corpus times = read("story.csv", format=words, reader="reader")
    test t = predict(times, per=region)
    result r = mean(t.rt, by=length > 3)"""
    run = trained(here, model)
    assert_same(run.plot("contrast"), run.results)


@pytest.mark.parametrize("differing", ["sweep k = [1, 3]", "param k = 1\nvariant b { param k = 3 }"])
def test_each_network_has_its_own_value_of_a_parameter(here, differing):
    claims = "result r = mean(t.surprisal, position == k, by=structure)\n"
    run = trained(here, f"{MODEL}{differing}\n{claims}result c = cor(t.surprisal, t.bigram, position >= k)")
    results = run.results.query("result == 'r'")
    assert_same(run.plot("contrast"), results)
    assert_same(run.plot("result", result="r", by="structure", where="k == 3"), results[2:])
    titles = [axes.get_title("left") for axes in run.plot("scatter").axes]
    for title, value in zip(titles, run.results.query("result == 'c'").value, strict=True):
        assert f"r = {value:.3f}" in title
    assert len({point.series for point in run.plot("contrast", by="position > k").points}) == 2


def test_where_picks_the_subjects_that_drew_a_value(here):
    claims = (
        "result r = mean(t.surprisal, by=structure)\nresult low = mean(t.surprisal, k == 2, by=structure)"
    )
    run = trained(here, f"{MODEL}param k = draw(among=[2, 5])\n{claims}")
    assert_same(run.plot("result", result="r", where="k == 2"), run.results.query("result == 'low'"))


def test_a_variant_with_the_name_of_a_baseline_stays_apart(here):
    run = trained(here, MODEL + "variant bigram { param unused = 1 }")
    for picture in (
        run.plot("contrast", test="t", by="structure,model"),
        run.plot("learning", test="t", measure="surprisal,bigram"),
    ):
        assert {point.series for point in picture.points} == {"base", "bigram", "bigram (column)"}
