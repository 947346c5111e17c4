"""`comprehend` judges only the roles that a sentence says, and reads its concepts in parts."""

import pytest
from pandas.testing import assert_frame_equal

import connlang
from connlang.procedures import comprehend
from tests.understanding.support import load, network

pytestmark = pytest.mark.filterwarnings("ignore::connlang.ConnlangWarning")

GRAMMAR = """
class noun = dog owl cat
message event = (ACTION=sees, AGENT=@noun, PATIENT=@noun) (where=AGENT != PATIENT)
language sov {
  Sentence -> subject:[AGENT "ga"] object:[PATIENT "o"] verb:ACTION
  Sentence -> object:[PATIENT "o"] verb:ACTION  (omit=[AGENT])
  Sentence -> subject:[AGENT "ga"] verb:ACTION  (omit=[PATIENT])
}
"""
MARKS = {"AGENT": "ga", "PATIENT": "o", "ACTION": "sees"}
MODEL = """
corpus drawn   = generate("drop.lang", items=12)
corpus turned  = generate("drop.lang", items=12, order=[verb, object, subject], replace=[dog="owl"])
corpus written = table(columns=["sentence", "message"], grammar="drop.lang",
                       rows=[["cat o sees .", "ACTION=SEES AGENT=DOG PATIENT=CAT"]])
corpus all_kinds = mix([drawn, turned, written], cue=false)
layer input   = this_word()
layer meaning = logistic(12)
link input -> meaning
target meaning = slots([AGENT, ACTION, PATIENT])
train (on=all_kinds, updates=1)
test t = comprehend(all_kinds, at=end)
"""


@pytest.fixture(autouse=True)
def grammar_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "drop.lang").write_text(GRAMMAR)


def assert_only_said_roles_count(table):
    """In this language, a particle shows that its role is said."""
    assert set(table.corpus) == {"drawn", "turned", "written"}
    for row in table.to_dict("records"):
        if row["corpus"] == "written":
            row |= {"ACTION": "SEES", "PATIENT": "CAT"}
        said = [role for role, word in MARKS.items() if word in row["sentence"].split()]
        right = [row[f"heard.{role}"] == row[role] for role in said]
        guesses = {row[f"heard.{role}"] for role in MARKS if role not in said}
        if any(row[role] in guesses for role in said):  # a hedge, which has its own test
            assert row["roles_correct"] <= sum(right) / len(right)
            continue
        assert row["roles_correct"] == pytest.approx(sum(right) / len(right))
        assert row["understood"] == all(right)
    assert table.roles_correct.between(0.4, 0.6).any()  # one of two, which three roles cannot give


def test_only_the_roles_that_are_said_are_judged():
    assert_only_said_roles_count(network(MODEL).test("t"))


@pytest.mark.parametrize(("as_agent", "as_patient"), [(3, 2), (2, 3), (2, 2)])
def test_a_lone_noun_in_both_roles_counts_where_it_is_stronger(as_agent, as_patient):
    net = network(MODEL)
    labels = net.trace("sees .").labels["meaning"]
    net.weights["input->meaning"][:] = 0
    net.weights["bias->meaning"][:] = -5
    for label, bias in {"ACTION=SEES": 5, "AGENT=CAT": as_agent, "PATIENT=CAT": as_patient}.items():
        net.weights["bias->meaning"][labels.index(label)] = bias
    rows = net.test("t").query("corpus == 'written'")  # cat o sees .
    assert set(rows["heard.AGENT"]) == set(rows["heard.PATIENT"]) == {"CAT"}
    assert set(rows.understood) == {as_patient > as_agent}
    assert set(rows.roles_correct) == {1 if as_patient > as_agent else 0.5}


@pytest.mark.parametrize(("as_patient", "is_understood"), [(3, False), (1, True), (-1, True)])
def test_so_does_one_that_is_also_put_into_an_empty_role(as_patient, is_understood):
    model = """corpus c = table(columns=["sentence", "message"],
        rows=[["cat sees .", "ACTION=SEES AGENT=CAT"], ["sees cat .", "ACTION=SEES PATIENT=CAT"]])
    layer input   = this_word()
    layer meaning = logistic()
    link input -> meaning
    target meaning = slots([AGENT, ACTION, PATIENT])
    test t = comprehend(c)"""
    net = network(model)
    labels = net.trace("sees .").labels["meaning"]
    net.weights["input->meaning"][:] = 0
    net.weights["bias->meaning"][:] = -5
    for label, bias in {"ACTION=SEES": 5, "AGENT=CAT": 2, "PATIENT=CAT": as_patient}.items():
        net.weights["bias->meaning"][labels.index(label)] = bias
    assert list(net.test("t").query("last").understood) == [is_understood, not is_understood]


def test_the_grammar_of_training_judges_what_the_named_one_cannot_say():
    model = MODEL.replace("cat o sees .", "sees cat o .")  # the order of `turned`, and not the grammar's own
    rows = network(model).test("t").query("corpus == 'written'")
    rows = rows[rows["heard.AGENT"] != "CAT"]
    right = (rows["heard.ACTION"] == "SEES").astype(int) + (rows["heard.PATIENT"] == "CAT")
    assert right.any() and list(rows.roles_correct) == list(right / 2)


@pytest.mark.slow
def test_a_saved_run_judges_the_same_roles():
    run = load(MODEL).train(out="run", backend="numpy", jobs=1)
    again = connlang.open_run("run").network().test("t")
    assert_only_said_roles_count(again)
    assert list(again.roles_correct) == pytest.approx(list(run.tests["t"].roles_correct), abs=1e-4)


@pytest.mark.slow
def test_own_items_are_judged_by_the_grammar_of_training(tmp_path):
    model = MODEL.replace("on=all_kinds", "on=drawn").replace(' grammar="drop.lang",', "")
    run = load(model).train(out="run", backend="numpy", jobs=1)
    assert_only_said_roles_count(run.tests["t"].query("subject == 1"))
    (tmp_path / "mine.csv").write_text("sentence,message\ncat o sees .,ACTION=SEES AGENT=DOG PATIENT=CAT\n")
    rows = connlang.open_run("run").score("mine.csv")
    rows = rows[rows["heard.AGENT"] != "CAT"]
    right = (rows["heard.ACTION"] == "SEES").astype(int) + (rows["heard.PATIENT"] == "CAT")
    assert right.any() and list(rows.roles_correct) == list(right / 2)


def test_cosines_are_taken_a_few_ticks_at_a_time_with_the_same_result(monkeypatch):
    net = network(MODEL)
    whole, sizes, cosines = net.test("t"), [], comprehend.MeaningReader.cosines

    def noting(reader, activations):
        sizes.append((found := cosines(reader, activations)).size)
        return found

    monkeypatch.setattr(comprehend, "_COSINES_AT_A_TIME", 100)
    monkeypatch.setattr(comprehend.MeaningReader, "cosines", noting)
    assert_frame_equal(net.test("t"), whole)
    assert len(sizes) > 1 and max(sizes) <= 100
