"""A grammar that has been checked before unfolds only the languages that are asked for."""

import pytest

import connlang
from connlang.base.errors import Mistake
from connlang.base.files import Files
from connlang.language import load_grammar
from tests.language.helpers import items_of, opened
from tests.support import SRN

GAP = """
message m = (ACTION=hoots, AGENT=owl)
language sound { Sentence -> AGENT ACTION }
language faulty { Sentence -> ACTION }
"""


def written(items):
    return [(item.words, item.critical, item.message, dict(item.columns)) for item in items]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["animals", "chang2009", "fitz2019", "rohde1999"])
def test_the_last_language_draws_the_same_without_the_others(name):
    files = Files()
    alone, whole = load_grammar(files.open(name, ".lang"), files, on_demand=True), opened(name)
    last = whole.languages[-1]
    assert written(items_of(alone, 200, language=last)) == written(items_of(whole, 200, language=last))
    assert alone.language(last).inventories == whole.language(last).inventories


def test_a_language_is_checked_when_it_is_asked_for():
    files = Files()
    grammar = load_grammar(files.typed("gap.lang", GAP), files, on_demand=True)
    assert items_of(grammar, 1, language="sound")[0].words == ("owl", "hoots", ".")
    with pytest.raises(Mistake, match="no rule of `faulty` can say"):
        grammar.language("faulty")


def test_a_users_grammar_is_checked_whole_even_under_a_bundled_name(here):
    (here / "animals.lang").write_text(GAP, encoding="utf-8")
    with pytest.raises(Mistake, match="no rule of `faulty` can say"):
        connlang.loads(SRN.replace("english", "sound") + "train (on=heard, updates=1)")
