import json

import pytest

from connlang.corpus.items import Binding, Item, Message
from tests.corpus.support import read, refusal, sentences

NAMES = """#lexicon: null :noun owl fox :verb sees :per .
#semantics: NULL :NOUN OWL FOX :VERB SEE THE
#roles: A X Y
#eventsemantics: PAST XX YY
"""
DUAL_PATH = (
    NAMES
    + """name:{ owl sees fox . }
#mess: a comment; with {anything
proc:{ clear ;link 0 3 ;link 1 1 4 ;link 2 2 ;flink 0 1 -3 2;}
4
i:{targ 1.0} 1
t:{word 1.0} 1
i:{targ 1.0} 3
t:{1.0 word} 3
i:{targ 1.0} 2
t:{word 1.0} 2
i:{targ 1.0} 4
t:{word 1.0} 4;
name:{ fox . } proc:{ link 0 1; clear; tlink 1 } 2 t:{word 1.0} 2 t:{word 1.0} 4;
proc:{ clear; } 2 t:1 t:4;
"""
)


def test_sentences_with_messages():
    corpus = read("train.ex", DUAL_PATH)
    bindings = tuple(Binding(*pair.split()) for pair in ("A SEE", "X OWL", "X THE", "Y FOX"))
    assert corpus.items == (
        Item(("owl", "sees", "fox", "."), Message(bindings, (("PAST", 1.0), ("XX", 1.0), ("YY", 0.3)))),
        Item(("fox", "."), Message((), (("XX", 0.5),))),
        Item(("owl", ".")),
    )
    assert [item.span.line for item in corpus.items] == [5, 17, 18]
    assert read("train.txt", DUAL_PATH) == corpus


def test_lists_that_leave_out_unit_zero():
    assert read("a.ex", DUAL_PATH.replace("null ", "").replace("NULL ", "")) == read("a.ex", DUAL_PATH)


@pytest.mark.parametrize(
    "example",
    [
        "3 i:1 t:3 i:3 t:2 i:2 t:4;",
        "4 i:4 t:1 i:1 t:3 i:3 t:2 i:2 t:4;",
        "4 i:1 i:3 i:2 i:4 t:3 t:2 t:4;",
        "4 [1] b:3 b:2 b:4 [0] b:1;",
        "3 I:0 1 0 0 0 T:(3) 1 I:0 0 0 1 T:0 0 1 i:2 t:4;",
    ],
)
def test_sequences_of_words(example):
    assert sentences(read("srn.ex", f"{NAMES};\n{example}")) == ["owl sees fox ."]


def test_units_without_names_are_called_by_number():
    assert sentences(read("srn.ex", "; 3 [0 2] t:7 [1] t:12;")) == ["7 12 7"]


def numbers(text, *columns):
    return [[item.columns[name] for name in columns] for item in read("p.ex", text, columns).items]


@pytest.mark.parametrize(
    "text",
    [
        "I:0 0 T:0;\nI: 0 1 T:1;I:1 0\nT:1;\n#I:9 9;\nI:1 1 T:0;",
        ";\n;\ni:1 t:0;\ni:0 t:0;\ni:*;",
        "4 2 max:1 defI:1 actI:0;\ni:0-1; i:0 T:1; I:(1) 0 t:{1.0} 0; [*] T:0;",
    ],
)
def test_patterns(text):
    assert numbers(text, "in0", "in1", "out0") == [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]


def test_layers_levels_and_units_that_only_the_model_mentions():
    text = "defT:-1; I:(left 1) .5 {right 2} 0 t:1; [actT:3] t:0;"
    columns = ("left_0", "left_1", "right_0", "out0", "out1", "out2")
    assert numbers(text, *columns) == [[0, 0.5, 2, -1, 1, -1], [0, 0, 0, 3, -1, -1]]


def test_names_and_frequencies_become_columns():
    corpus = read("p.ex", 'name:"a b" freq:2.5 B:1; name:c B:-;')
    assert [item.columns for item in corpus.items] == [
        {"in0": "1", "out0": "1", "name": "a b", "freq": "2.5"},
        {"in0": None, "out0": None, "name": "c", "freq": "1"},
    ]
    assert "does not by itself change how often" in corpus.warnings[0].message


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "; proc:{clear; setObj x 1} t:1;",
            "5:3: error: connlang never runs Tcl, so it cannot follow `setObj`",
        ),
        ("; proc:{link 0 [expr 1]} t:1;", "`link` takes units' numbers, not `[expr`"),
        ("proc:{link 0 1} t:1;", "a line with just `;`"),
        ("2 t:1 t:4;", "a line with just `;`"),
        ("; [0 proc:{clear}] t:1;", "a message belongs in the `proc:` at the top"),
        ("; proc:{tlink 0 -3 1} t:1;", "replace `tlink` by `flink -5`"),
        ("max:2; t:1;", "cannot follow `max: 2`"),
        ("; [grace:1] t:1;", "cannot follow `grace: 1`"),
        ("; 2 t:1 2 t:4;", "a target of this example is not one word"),
        ("; 2 t:{0.5} 1 t:4;", "a target of this example is not one word"),
        ("; 2 i:1 t:2 i:3 t:4;", "do not spell one sentence"),
        ("; 3 t:1 [2] t:4;", "has no word"),
        ("; t:9;", "unit 9 is not among the 5 names of `#lexicon:`"),
        ("; name:{owl t:1;", "this `{` is never closed"),
        ("; t:1", "not the end of the file"),
        ("; t:3-1;", "runs backwards"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(text, said):
    assert said in refusal("bad.ex", NAMES + text)


def test_published_pairs_as_an_example_file(shared):
    units = json.loads((shared / "benchmark" / "erp-units.json").read_text(encoding="utf-8"))
    table = read("erp.tsv", (shared / "benchmark" / "erp-test.tsv").read_bytes())
    words, concepts, roles, events = (units[key] for key in ("words", "concepts", "roles", "event_features"))
    lists = {"lexicon": words, "semantics": concepts, "roles": roles, "eventsemantics": events}
    lines = [f"#{kind}: {' '.join(names)}" for kind, names in lists.items()] + [";"]
    for item in table.items:
        links = [
            f"link {roles.index(role)} {concepts.index(what)};" for role, what, _ in item.message.bindings
        ]
        links += [f"flink {-round(value * 10)} {events.index(name)};" for name, value in item.message.events]
        lines += [f"proc:{{clear; {' '.join(links)}}} {len(item.words)}"]
        lines += [f"t:{{word 1.0}} {words.index(word)}" for word in item.words] + [";"]
    examples = read("erp.ex", "\n".join(lines))
    assert [(each.words, each.message) for each in examples.items] == [
        (each.words, each.message) for each in table.items
    ]


@pytest.mark.parametrize(("weaken", "values"), [(None, [0.5, 0.25, 0.125]), (0.2, [0.5, 0.1, 0.02])])
def test_each_minus_one_in_tlink_weakens_what_follows(weaken, values):
    corpus = read("e.ex", NAMES + "; name:x freq:1 proc:{tlink 0 -1 1 -1 2} t:1;", weaken=weaken)
    assert dict(corpus.items[0].message.events) == pytest.approx(
        dict(zip(["PAST", "XX", "YY"], values, strict=True))
    )
    assert ["weaken=0.5" in warning.hint for warning in corpus.warnings] == ([] if weaken else [True])


def test_empty_last_events_are_counted():
    corpus = read("e.ex", NAMES + ";\n2 t:1 t:4;\n4 t:2 t:4;\n2 b:1;")
    assert sentences(corpus) == ["owl .", "fox .", "owl"]
    (warning,) = corpus.warnings
    assert (warning.span.line, warning.message.endswith("2 examples of 3")) == (7, True)


def test_a_target_shared_with_the_input_has_its_value():
    text = "actI:2 actT:3; b:0; B:{} 1; i:0 t:0; b:{5} 1; [actI:4] b:0;"
    rows = [[2, 0, 2, 0], [0, 2, 0, 2], [2, 0, 3, 0], [0, 5, 0, 5], [4, 0, 4, 0]]
    assert numbers(text, "in0", "in1", "out0", "out1") == rows
    assert sentences(read("e.ex", NAMES + "actT:0.9; 2 b:1 b:4;")) == ["owl ."]
