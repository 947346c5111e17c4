"""Letter case, the unknown word and language cues: items that a network does not take as meant."""

import warnings

import pytest

import connlang
from connlang.base.errors import ConnlangWarning
from tests.evaluation.support import examined, warnings_of
from tests.support import SPEAKER, SRN, command

pytestmark = pytest.mark.usefixtures("here")

MEAL = "ACTION=EATS AGENT=DOG PATIENT=CAKE"
BILINGUAL = f"""{SPEAKER}
corpus more = generate("animals", language=english, items=12)
corpus input_language = mix([few, more])
"""


def text_of(heard, own, rest=""):
    network = SRN.replace('generate("animals", language=english, items=30)', heard)
    return f"{network}train (on=heard, updates=0)\ncorpus own = {own}\ntest t = predict(own)\n{rest}"


def caught(action):
    """What the action gives, and the text of its warnings."""
    with warnings.catch_warnings(record=True) as found:
        warnings.simplefilter("always", ConnlangWarning)
        result = action()
    return result, "\n".join(str(each.message) for each in found)


def loaded(text):
    return caught(lambda: connlang.loads(text).network(backend="numpy"))


@pytest.fixture
def stories(here):
    (here / "stories.txt").write_text(
        "Bill pays the bill .\nthe owl pays .\nthe fox pays .", encoding="utf-8"
    )
    (here / "names.lang").write_text('Sentence -> "Bill" "pays"', encoding="utf-8")
    (here / "curly.lang").write_text('Sentence -> "l’eau"', encoding="utf-8")
    (here / "cased.lang").write_text('grammar (case=keep)\nSentence -> "Bill" "pays"', encoding="utf-8")


@pytest.mark.usefixtures("stories")
@pytest.mark.parametrize(
    ("heard", "own", "says"),
    [
        ('read("stories.txt", case=keep)', 'sentences("Bill pays .")', "hears `Bill` as `bill`"),
        (
            'read("stories.txt", case=keep)',
            'table(columns=["sentence"], rows=[["The owl"]])',
            "`The` as `the`",
        ),
        ('read("stories.txt", case=keep)', 'read("stories.txt", vocabulary=9)', "`Bill` as `bill`"),
        ('read("stories.txt", case=keep)', 'generate("names.lang", items=1)', "grammar (case=keep)"),
        ('mix([own, k])\ncorpus k = sentences("Bill", case=keep)', 'sentences("Bill")', "`Bill` as `bill`"),
        (
            'generate("cased.lang", items=1)\nunits @words = [@words, "bill"]',
            'sentences("Bill")',
            "as `bill`",
        ),
        ("mix([own])", 'sentences("Bill pays .", case=keep, grammar="names.lang")', "grammar has `bill`"),
        ("mix([own])", 'sentences("l’eau .", grammar="curly.lang")', "type a plain"),
        ('read("stories.txt", case=keep)', 'sentences("Bill pays .", case=keep)', None),
        ('read("stories.txt", case=keep)', 'sentences("the owl pays .")', None),
        ('read("stories.txt")', 'sentences("Bill pays .")', None),
    ],
)
def test_a_corpus_that_folds_what_another_keeps_is_warned_of(heard, own, says):
    _, told = loaded(text_of(heard, own))
    assert says in told if says else not told


@pytest.mark.usefixtures("stories")
def test_a_word_that_is_unknown_only_by_its_case_is_warned_of():
    network, _ = loaded(text_of('read("stories.txt", vocabulary=9)', 'sentences("The owl", case=keep)'))
    assert "`The` in `own` is unknown only by how it is typed" in warnings_of(network)[-1]


@pytest.mark.usefixtures("stories")
def test_a_spare_unit_has_the_case_of_the_corpus_that_needs_it():
    heard, spare = 'read("stories.txt", case=keep)', 'units @words = [@words, "Owl"]'
    assert "Owl" in loaded(text_of(heard, 'sentences("Owl owl", case=keep)', spare))[0].labels["output"]
    assert "Owl" not in loaded(text_of(heard, 'sentences("owl")', spare))[0].labels["output"]


@pytest.mark.usefixtures("stories")
def test_a_condition_that_merges_two_words_is_warned_of():
    text = text_of('read("stories.txt", case=keep)', "mix([heard])", "result r = mean(t.loss, word == {})")
    assert "stands for `Bill` and `bill`" in loaded(text.format('"bill"'))[1]
    assert not loaded(text.format('"owl"'))[1]


@pytest.mark.usefixtures("stories")
def test_own_items_take_the_case_of_each_variant_and_their_unknown_words_are_told():
    folding = 'variant folding { corpus heard = read("stories.txt", vocabulary=9) }'
    text = text_of('read("stories.txt", case=keep, vocabulary=9)', 'sentences("the owl")', folding)
    run = connlang.loads(text).train(subjects=1, jobs=1, backend="numpy")
    table, told = caught(lambda: run.score(["Bill pays zebras"]))
    assert list(table.word) == ["Bill", "pays", "zebras", "bill", "pays", "zebras"]
    assert told.count("1 of the 3 words of `items` (33%) for `<unk>`: `zebras`") == 1
    assert "`zebras`" in caught(lambda: run.network().trace("the zebras"))[1]
    assert "`Owl` has no unit, so the network hears `owl`" in caught(lambda: run.network().trace("Owl"))[1]
    assert not caught(lambda: run.network().trace("Bill pays"))[1]


@pytest.mark.usefixtures("stories")
@pytest.mark.parametrize("limit", ["", ", vocabulary=2"])
@pytest.mark.parametrize("heard", ["{}", "mix([part], replace=[the='a'])\ncorpus part = {}"])
def test_a_sentence_is_seen_if_training_holds_it_as_it_was_written(here, heard, limit):
    first = "a" if "replace" in heard else "the"
    (here / "own.txt").write_text(f"{first} owl pays .\n{first} elk pays .", encoding="utf-8")
    heard = heard.replace("'", '"').format('read("stories.txt", vocabulary=3)')
    table, _ = examined(loaded(text_of(heard, f'read("own.txt"{limit})'))[0])
    assert list(table.groupby("item").seen_sentence.all()) == [True, False]


@pytest.mark.usefixtures("stories")
def test_the_share_of_unknown_words_is_told():
    heard = 'read("stories.txt", vocabulary=3)'
    network, _ = loaded(text_of(heard, 'sentences("the elk pays <unk> owl elk .", "the")'))
    assert warnings_of(network) == [
        "the network takes 3 of the 8 words of `own` (38%) for `<unk>`: `elk` and `owl`"
    ]
    assert "(38%)" in caught(lambda: network.test("t"))[1]
    assert not warnings_of(loaded(text_of(heard, 'sentences("the <unk> pays .")'))[0])
    limited, _ = loaded(text_of(heard, 'read("stories.txt", vocabulary=2)'))
    assert "without words that have a unit, such as `the`" in warnings_of(limited)[1]
    primed = "test u = predict(own, after=prime(heard, rate=0.1))"
    (warning,) = warnings_of(loaded(text_of(heard, 'sentences("the")', primed))[0], "u")
    assert "words of `heard`" in warning


def test_factors_part_only_what_conditions_do():
    primes = """
    corpus a = table(columns=["sentence", "kind"], rows=[["the", "u"], ["dog", "U"], ["cat", "1"]])
    corpus b = table(columns=["sentence", "kind"], rows=[["the", 1], ["dog", 2]])
    corpus primes = mix([a, b])
    test u = predict(own, after=prime(primes, rate=0.1, each=[prime.kind]))
    """
    network, _ = loaded(text_of('sentences("the dog cat")', 'sentences("the")', primes))
    assert sorted(str(kind).lower() for kind in examined(network, "u")[0]["prime.kind"]) == ["1", "2", "u"]


def test_with_no_event_a_bilingual_network_is_asked_for_its_first_language():
    network, _ = loaded(BILINGUAL)

    def events(*event):
        trace, told = caught(lambda: network.trace("dog", MEAL, *event))
        return trace.activations["hidden"].tobytes(), told

    default, told = events()
    assert (default, "") == events("JAPANESE ACTION AGENT PATIENT")
    assert 'for `english`, give the event "ENGLISH ACTION AGENT PATIENT"' in told
    assert "may mix its languages" in events("ACTION AGENT PATIENT")[1]
    assert not caught(lambda: loaded(SPEAKER)[0].trace("dog", MEAL))[1]


def test_say_names_the_language_that_it_chose():
    text = BILINGUAL + "train (on=input_language, updates=0)"
    connlang.loads(text).train(out="run", jobs=1, backend="numpy")
    assert "asked for `japanese`" in command("say", "run", MEAL).err


def test_a_languages_own_events_are_given_and_other_features_are_told_of(here):
    grammar = """
    feature tense = present past
    message m = (ACTION=run, tense)
    language one (events=[FIRST=0.5]) { Sentence -> ACTION }
    """
    (here / "g.lang").write_text(grammar, encoding="utf-8")
    network, _ = loaded(SPEAKER + 'corpus input_language = generate("g.lang", items=5)')
    _, told = caught(lambda: network.say("ACTION=RUN"))
    assert "none of the features `PAST` or `PRESENT`" in told
    assert '"FIRST=0.5 ACTION PAST"' in told


def test_a_test_whose_messages_name_no_language_is_warned_of():
    text = BILINGUAL + f'test t = produce(own)\ncorpus own = table(columns=["message"], rows=[["{MEAL}"]]'
    (warning,) = warnings_of(loaded(text + ")")[0])
    assert "which language to speak in 1 message of `own`" in warning
    assert not warnings_of(loaded(text + ', grammar="animals", language=english)')[0])
