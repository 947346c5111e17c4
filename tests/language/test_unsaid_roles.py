"""Which roles of its message a sentence leaves out."""

import pytest

from connlang.corpus.items import Item
from connlang.corpus.notation import parse_message
from tests.language.helpers import grammar_of, items_of

EVENT = "message event = (ACTION=sees, AGENT=[dog, owl], PATIENT=cat)\n"
RELATIVE = """
message event = (ACTION=sees, AGENT=dog(RELATIVE=(ACTION=bites, AGENT=head, PATIENT=owl)), PATIENT=cat)
Sentence -> NP(AGENT) ACTION PATIENT
NP(x) -> x | x "that" Clause(x.RELATIVE)
Clause(c) -> c.ACTION c.PATIENT (omit=[c.AGENT]) | c.ACTION (omit=[c.AGENT, c.PATIENT])
"""


def unsaid(text):
    """For each sentence with the agent `dog`, the roles that it leaves out."""
    grammar = grammar_of(text)
    items = items_of(grammar, 40, where='AGENT == "dog"')
    return {" ".join(item.words[:-1]): grammar.language().unsaid_roles(item, item.words) for item in items}


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (
            "Sentence -> AGENT ACTION PATIENT | ACTION PATIENT (omit=[AGENT])",
            {"dog sees cat": set(), "sees cat": {"AGENT"}},
        ),
        (
            "Sentence -> AGENT VP(self)\nVP(c) -> V(c)\nV(c) -> c.ACTION (omit=[c.PATIENT])",
            {"dog sees": {"PATIENT"}},
        ),
        (
            'Sentence -> NP(AGENT) ACTION PATIENT\nNP(x) -> x "ga" | nothing',
            {"dog ga sees cat": set(), "sees cat": {"AGENT"}},
        ),
        ("Sentence -> Core(AGENT, ACTION, PATIENT)\nCore(_, v, p) -> v p", {"sees cat": {"AGENT"}}),
        ('Sentence -> AGENT ACTION NP(PATIENT)\nNP(_) -> "something"', {"dog sees something": {"PATIENT"}}),
        ('Sentence -> NP(AGENT) ACTION PATIENT\nNP(dog) -> "he"\nNP(owl) -> "it"', {"he sees cat": set()}),
        ('Sentence -> AGENT VP(ACTION, PATIENT)\nVP(sees, p) -> "eyes" p', {"dog eyes cat": set()}),
        (
            'Sentence -> ACTION Agree(AGENT) PATIENT (omit=[AGENT])\nAgree(x) if x != cat -> "-s"',
            {"sees -s cat": {"AGENT"}},
        ),
        (
            "Sentence -> AGENT VP(self)\nVP(c) -> c.ACTION c.PATIENT (omit=[c.AGENT])",
            {"dog sees cat": set()},
        ),
    ],
    ids=["omit", "deep", "nothing", "blank", "filler", "pronoun", "idiom", "agreement", "said_elsewhere"],
)
def test_the_ways_to_leave_a_role_out(rules, expected):
    assert unsaid(EVENT + rules) == expected


def test_the_roles_of_an_inner_clause():
    assert unsaid(RELATIVE) == {
        "dog that bites owl sees cat": set(),
        "dog that bites sees cat": {"PATIENT_1"},
        "dog sees cat": {"ACTION_1", "AGENT_1", "PATIENT_1"},
    }


@pytest.mark.parametrize(
    ("sentence", "structure", "expected"),
    [
        ("dog sees", "no_agent", {"AGENT"}),
        ("dog sees", "no_patient", {"PATIENT"}),
        ("dog sees .", None, {"AGENT"}),
        ("sees dog", None, None),
    ],
)
def test_a_written_sentence_that_is_ambiguous_or_not_of_the_language(sentence, structure, expected):
    language = grammar_of("""
message event = (ACTION=sees, AGENT=dog, PATIENT=dog)
Sentence -> PATIENT ACTION (omit=[AGENT], structure=no_agent)
Sentence -> AGENT ACTION (omit=[PATIENT], structure=no_patient)
""").language()
    message = parse_message("ACTION=SEES AGENT=DOG PATIENT=DOG", None)
    item = Item(tuple(sentence.split()), message, {"structure": structure})
    assert language.unsaid_roles(item, item.words) == expected
