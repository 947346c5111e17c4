"""What a beginner gets wrong, in Python and on the command line."""

import copy
import pickle
from types import SimpleNamespace

import pandas as pd
import pytest

import connlang
from tests.support import SRN, command


@pytest.fixture(scope="module")
def my():
    model = connlang.loads(SRN + "train (on=heard, updates=2)\ntest next = predict(heard, at=end)")
    run = model.train(jobs=1, backend="numpy")
    corpus = connlang.generate("animals", "english", items=3)
    grammar = connlang.load_grammar("animals")
    return SimpleNamespace(model=model, run=run, net=run.network(), corpus=corpus, grammar=grammar)


@pytest.mark.parametrize(
    ("slip", "kind", "hint"),
    [
        (lambda my: connlang.laod("xor"), AttributeError, "did you mean `load`"),
        (lambda my: connlang.train("xor"), AttributeError, "a model has it"),
        (lambda my: connlang.load(), TypeError, "load(model, /"),
        (lambda my: connlang.load(SRN), Exception, "`connlang.loads`"),
        (lambda my: connlang.loads("xor.conn"), Exception, "`connlang.load`"),
        (lambda my: connlang.Model("xor"), TypeError, "`connlang.load`"),
        (lambda my: connlang.generate("animals", unique="no"), TypeError, "unique=True"),
        (lambda my: connlang.generate("animals", set="a=1"), TypeError, "set={"),
        (lambda my: connlang.generate("animals", where=1), TypeError, 'where="AGENT'),
        (lambda my: connlang.generate("animals", swap=1), TypeError, "swap=[("),
        (lambda my: connlang.Corpus(), TypeError, "`connlang.generate`"),
        (lambda my: connlang.Grammar("animals"), TypeError, "`connlang.load_grammar`"),
        (lambda my: connlang.Language(), TypeError, "`Grammar.language`"),
        (lambda my: connlang.Network(), TypeError, "`Model.network`"),
        (lambda my: connlang.Run(), TypeError, "`Model.train`"),
        (lambda my: my.model.train(sweep=[1]), TypeError, "sweep={"),
        (lambda my: my.model.train(resume="yes"), TypeError, "resume=True"),
        (lambda my: my.model.train(extend=1), TypeError, "extend=True"),
        (lambda my: my.model.train(overwrite=None), TypeError, "overwrite=True"),
        (lambda my: my.run.score(["a ."], record=1), TypeError, "error(hidden)"),
        (lambda my: my.run.score(["a ."], encoding=8), TypeError, "cp1252"),
        (lambda my: my.net.weights.update([0.1]), TypeError, "weights={"),
        (lambda my: my.net.trace("cat .", producing="no"), TypeError, "producing=True"),
        (lambda my: my.net.trace("cat .").frame(0), TypeError, 'layer="hidden"'),
        (lambda my: my.net.test(1), TypeError, "quotes"),
        (lambda my: my.grammar.language(move=None), TypeError, "move={"),
        (lambda my: my.model.trian(), AttributeError, "did you mean `train`"),
        (lambda my: my.model.train(subject=2), TypeError, "did you mean `subjects`"),
        (lambda my: my.model.train(progress=True), TypeError, "progress=print"),
        (lambda my: my.model.say("A=B"), AttributeError, "run.network()"),
        (lambda my: my.run.tests("next"), TypeError, "square brackets"),
        (lambda my: my.run.network(swept="rate=1"), TypeError, "swept={"),
        (lambda my: my.run.score([1, 2]), TypeError, "stimuli.csv"),
        (lambda my: my.net.train(100), TypeError, "train()"),
        (lambda my: setattr(my.net, "weights", {}), AttributeError, "update"),
        (lambda my: my.grammar.language(1), TypeError, "quotes"),
        (lambda my: my.corpus["sentence"], TypeError, "corpus.frame['sentence']"),
        (lambda my: my.corpus[3], IndexError, "count from 0"),
        (lambda my: my.corpus[0].sentance, AttributeError, "did you mean `sentence`"),
    ],
)
def test_a_slip_in_python_has_a_hint_and_is_pythons_own_error_too(my, slip, kind, hint):
    with pytest.raises(connlang.Mistake) as caught:
        slip(my)
    assert isinstance(caught.value, kind)
    assert hint in caught.value.diagnostics[0].hint


def test_commas_between_roles_are_answered_with_the_right_spelling(my):
    with pytest.raises(connlang.Mistake, match="spaces alone: ACTION=EATS AGENT=CAT,THE PATIENT=GIRL"):
        my.grammar.language().score("ACTION=eats, AGENT=cat,the, PATIENT=girl", "cat ga")


def test_hints_leave_pythons_protocols_alone(my):
    assert not hasattr(my.run, "nonsense")
    assert len(list(my.corpus)) == 3
    assert pickle.loads(pickle.dumps(my.corpus[0])) == copy.deepcopy(my.corpus[0]) == my.corpus[0]


def test_items_in_memory_score_as_their_file_does(my, tmp_path):
    my.corpus.save(tmp_path / "items.csv")
    expected = my.run.score(tmp_path / "items.csv")
    pd.testing.assert_frame_equal(my.run.score(my.corpus), expected)
    pd.testing.assert_frame_equal(my.run.score(my.corpus.frame), expected)
    assert list(my.run.score([item.sentence for item in my.corpus]).surprisal) == list(expected.surprisal)


def test_export_goes_to_the_runs_folder(my):
    assert my.run.export() == my.run.path / "results.xlsx"
    assert list(pd.read_excel(my.run.export(), "next").word) == list(my.run.tests["next"].word)


def test_a_warning_points_at_the_callers_line(here):
    (here / "idle.lang").write_text('class noun = owl\nSentence -> "hoot"', encoding="utf-8")
    with pytest.warns(connlang.ConnlangWarning, match="can never occur") as caught:
        connlang.load_grammar("idle")
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("run xor", "did you mean `train`"),
        ("trian xor", "did you mean `train`"),
        ("first.conn", "connlang compile first.conn"),
        ("train xor —out x", "plain hyphens"),
        ("train xor --sweep momentum=0, 0.9", "--sweep rate=0.1,0.2"),
        ("say run ACTION=EATS AGENT=CAT", '"quotes"'),
        ("compile first", "an editor has added the `.txt`"),
    ],
)
def test_a_slip_on_the_command_line(here, typed, hint):
    (here / "first.conn.txt").touch()
    ending = command(*typed.split())
    assert ending.status == 2
    assert hint in ending.err
