import pickle

import numpy as np
import pytest

from connlang.corpus.items import Item
from connlang.corpus.notation import parse_message
from connlang.language import Score
from tests.language.helpers import assert_predicts, grammar_of, items_of, opened, score

CHASE = "ACTION=CHASES AGENT=DOG PATIENT=CAT"
PUSH = "A=PUSH X=BOY,DEF Y=BALL,INDEF,PL"


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("the dog chases the cat .", Score(True, True, "active")),
        ("the cat is chases by the dog", Score(True, True, "passive")),
        ("the dog chases the cat . . .", Score(True, True, "active")),
        ("the cat chases the dog .", Score(False, True, "active", "role_exchange")),
        ("the dog is chases by the cat .", Score(False, True, "passive", "role_exchange")),
        ("the dog chases the cake .", Score(False, True, "active", "wrong_word")),
        ("the dog chases cat .", Score(False, False, None, "omission", 3)),
        ("the dog chases .", Score(False, False, None, "omission", 3)),
        ("", Score(False, False, None, "omission", 0)),
        ("the dog . chases the cat .", Score(False, False, None, "other", 2)),
        ("chases dog the .", Score(False, False, None, "other", 0)),
        ("the zorp chases the cat .", Score(False, False, None, "other", 1)),
    ],
)
def test_scores(sentence, expected):
    assert score(opened("animals").language("english"), CHASE, sentence) == expected


@pytest.mark.parametrize(
    ("message", "sentence", "grammatical", "mistake"),
    [
        (PUSH, "the boy push -ss ball -s", True, None),
        (PUSH, "ball -s are push -par by the boy", True, None),
        (PUSH, "the boy push ball -s", False, "feature"),
        (PUSH, "the boy push -ed ball -s", True, "feature"),
        (PUSH, "a boy push -ss ball -s", True, "feature"),
        (PUSH, "the boy eat -ss ball -s", True, "wrong_word"),
        (PUSH, "ball -s push the boy", True, "role_exchange"),
        (PUSH, "the boy push -ss", False, "omission"),
        (PUSH, "the boy -s push -ss ball -s", False, "feature"),
        (PUSH, "a boy -s push a ball -s", False, "feature"),
        (PUSH, "the boy eat ball -s", False, "wrong_word"),
        (PUSH, "the the boy push -ss ball -s", False, "other"),
        (PUSH, "the boy -ss push ball -s", False, "other"),
        (PUSH, "the boy eat -ss -ss ball -s", False, "other"),
        (PUSH, "ball -s -s push the boy", False, "other"),
        (PUSH, "the the the the", False, "other"),
        ("A=KNOW X=BOY,PRO Y=GIRL,PRO", "she know -ss him", True, "role_exchange"),
        ("A=KNOW X=BOY,PRO Y=GIRL,PRO", "him know -ss her", False, "feature"),
    ],
)
def test_kinds_of_mistake(message, sentence, grammatical, mistake):
    found = score(opened("fitz2019").language(), message, sentence, "PRESENT SIMPLE UNKNOWN=0.3")
    assert (found.meaning, found.grammatical, found.mistake) == (mistake is None, grammatical, mistake)


@pytest.mark.parametrize(
    ("mistake", "sentences"),
    [
        ("feature", ["hot dog is kick", "hot dog kick", "hot dog was kick not not"]),
        ("wrong_word", ["hot dog was push", "hot dog push"]),
        ("omission", ["hot dog was", "was kick", "was", ""]),
        ("other", ["was was was was was was", "hot dog was was was was", "was hot dog"]),
        ("other", ["hot dog was was kick", "hot dog is was kick", "hot dog was was push"]),
        ("other", ["was hot dog kick", "hot dog kick was", "hot was dog kick", "hot dog not was kick"]),
    ],
)
def test_words_that_mark_a_feature_may_be_wrong_or_missing_but_not_repeated_or_misplaced(mistake, sentences):
    text = """
    grammar (depth=1)
    feature tense = present past
    class noun = hot_dog girl
    class verb = kick push
    message m = (ACTION=@verb, AGENT=@noun, tense)
    Sentence -> AGENT Be(tense) ACTION Denial(tense)
    Be(present) -> "is"
    Be(past) -> "was"
    Denial(present) -> nothing
    Denial(past) -> nothing (99) | Denial(past) "not"
    hot_dog = "hot dog"
    """
    language = grammar_of(text).language()
    found = [score(language, "ACTION=KICK AGENT=HOT_DOG", each, "PAST").mistake for each in sentences]
    assert found == [mistake] * len(sentences)


def test_what_a_message_leaves_open_may_take_any_value():
    english = opened("fitz2019").language()
    assert score(english, PUSH, "the boy will push ball -s").meaning
    assert score(english, PUSH, "the boy was push -ing ball -s").meaning
    twomey = opened("twomey2014").language()
    assert score(twomey, "A=BRUSH", "the father brush the box", event="").meaning
    assert not score(twomey, "A=BRUSH", "the father wipe the box", event="").meaning


def test_a_message_that_the_grammar_never_draws_is_scored_by_its_rules():
    japanese = opened("animals").language()
    assert score(japanese, "ACTION=EATS AGENT=CAKE PATIENT=APPLE", "cake ga apple o eats .").meaning
    found = score(japanese, "ACTION=EATS AGENT=CAKE PATIENT=APPLE", "apple ga cake o eats .")
    assert found.mistake == "role_exchange"


@pytest.mark.parametrize("message", [None, "ACTION=EATS AGENT=DOG", "ACTION=EATS AGENT=DOG PATIENT=ZORP"])
def test_with_no_message_that_can_be_said_only_grammar_is_judged(message):
    assert score(opened("animals").language(), message, "dog ga cake o eats") == Score(
        None, True, "canonical"
    )


def test_items_keep_their_meaning_through_a_pickle_and_another_load():
    items = pickle.loads(pickle.dumps(items_of(opened("fitz2019"), 20)))
    english = opened("fitz2019", passives=0.5).language()
    assert all(english.score(item, item.words).meaning for item in items)
    assert not any(english.score(item, ["it", "fall", "-ed", "-ed"]).meaning for item in items)
    assert items[3].columns["item"] == 4


def test_words_that_clash_in_agreement_do_not_stand_for_each_other():
    german = opened("chang2015").language()
    assert score(german, None, "der ball give dem apple den king").grammatical
    assert score(german, None, "der sister sleep").outside_from == 1


def test_a_word_is_a_noun_or_a_verb_by_its_place():
    english = opened("fitz2019").language()
    assert score(english, None, "he take -ed a walk").grammatical
    assert not score(english, None, "he take -ed a push").grammatical
    assert not score(english, None, "he cake -ed near her").grammatical


def test_word_classes():
    english = opened("rohde1999").language()
    assert english.word_classes["intransitive_only"] == {"bark", "barks", "sing", "sings"}
    assert "chase" in english.word_classes["plural_verb"]
    assert [english.class_of(word) for word in ("boys", "who", "zorp")] == [
        "plural_noun",
        "relativizer",
        None,
    ]
    assert english.category_of("boys") == "noun"
    assert opened("animals").language("japanese_script").word_classes["food"] == {"りんご", "ケーキ"}


def test_next_words_of_the_tutorial_world():
    english = opened("animals").language("english")
    rows = english.next_words(["the", "dog", "eats", "the", "dog", "."])
    assert dict(zip(english.inventories.words, rows[4], strict=True))["cake"] == pytest.approx(0.5)
    assert rows.sum(axis=1) == pytest.approx([1, 1, 1, 1, 1, 0])
    assert not english.next_words(["zorp", "dog"])[1].any()


def test_a_cue_tells_the_order_and_a_noisy_one_hints_at_it():
    text = """
    message m = (AGENT=owl, PATIENT=fox)
    Sentence -> AGENT PATIENT (3, miscue=0.2) | PATIENT "by" AGENT (1, cue=[AGENT=0.3], miscue=0.2)
    """
    language, active, passive = grammar_of(text).language(), ("owl", "fox", "."), ("fox", "by", "owl", ".")
    for event, weights in [("AGENT PATIENT", (3 * 0.8, 0.2)), ("AGENT=0.3 PATIENT", (3 * 0.2, 0.8))]:
        message = parse_message("AGENT=OWL PATIENT=FOX", event)
        assert_predicts(language, dict(zip((active, passive), weights, strict=True)), Item((), message))


def test_with_no_end_marker_the_next_sentence_may_begin():
    language = grammar_of('end none\nSentence -> "a" | "a" "b"').language()
    np.testing.assert_allclose(language.next_words(["a", "b", "a"]), [[1, 0], [0.5, 0.5], [1, 0]])


def test_a_concept_may_have_several_words_or_none():
    text = 'class c = a b c\nSentence -> @c "x"\na = "hot dog"\nb = ""'
    assert_predicts(
        grammar_of(text).language(), {("hot", "dog", "x", "."): 1, ("x", "."): 1, ("c", "x", "."): 1}
    )
