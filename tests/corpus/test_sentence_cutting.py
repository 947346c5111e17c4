"""Where the sentences of prose start. The examples are model-written, with ‖ before each later sentence."""

from importlib.metadata import version
from itertools import pairwise

import pytest
from packaging.version import Version

from connlang.corpus.sentence_cutting import sentence_starts
from tests.corpus.support import read, refusal, sentences

needs_new_sentencex = pytest.mark.skipif(
    Version(version("sentencex")) < Version("1.0.30"), reason="older versions of sentencex miss these cuts"
)

MARKED = [
    ("en", '"Who is there?" asked the owl. ‖"Run!" cried the hare. ‖Nobody moved.'),
    ("en", "“Who is there?” Alice asked. ‖‘Run!’ I cried. ‖“Really?” ‖She laughed."),
    ("en", '"It is late. ‖We must go. ‖Are you ready?" asked Mr. Owl. ‖"Oh! what a night. ‖Yes."'),
    ("en", 'He said, "Go home. ‖It is late." ‖"No."'),
    ("en", 'The sign "Stop. Look. Listen." was red. ‖It is (see Fig. 2. It shows) good.'),
    ("en", "(He left. ‖She came.) ‖Then it rained. ‖_Go._ ‖Now."),
    ("en", "Hydrogen is a gas.[1] ‖It has no smell."),
    ("en", "I have lived in the U.S. for years."),
    pytest.param(
        "en", "the owl hoots . ‖do you hear it ? ‖yes ! ‖mr . owl does .", marks=needs_new_sentencex
    ),
    pytest.param("en", '" who is it ? " asked the owl . ‖" me . " ‖he left .', marks=needs_new_sentencex),
    ("de", "die eule ruft . ‖hörst du sie ? ‖ja . ‖sie kam am 3. mai ."),
    ("de", "„Wer da?“, fragte sie. ‖»Ich. ‖Der Fuchs.« ‖Sie schlief."),
    ("fr", "Le hibou dort. ‖« La nuit est longue », dit le renard. ‖« Qui est là ? » demanda-t-il."),
    ("fr", "« Il est tard. ‖Partons ! » ‖Le renard part."),
    ("es", "—¿Quién es? —preguntó el búho. ‖—Yo."),
    ("ru", "— Кто там? — спросила сова. ‖Никто не ответил."),
    ("hi", "उल्लू कहाँ है ? ‖वह सो रहा है ।"),
    ("ja", "「誰だ？」と母が聞いた。‖「僕だ。‖兎だ。」‖ところが誰もいない。‖「待て。行くな。」と叫んだ。"),
    ("ja", "「 誰 だ ？ 」 と 聞い た 。 ‖「 僕 だ 。 」 ‖森 は 静か だ 。"),
    ("ja", "税は３．５％だ。‖猫が来た．‖３匹いる．"),
    ("zh", "他说：“你好。‖我是谁？”‖她笑了。"),
    ("km", "ក្មេងទៅសាលា។ ‖សត្វយំ។"),
]


def marked(text, language):
    return "‖".join(text[start:end] for start, end in pairwise([*sentence_starts(text, language), None]))


@pytest.mark.parametrize(("language", "wanted"), MARKED)
def test_sentences_start_where_a_reader_would_say(language, wanted):
    assert marked(wanted.replace("‖", ""), language) == wanted


@needs_new_sentencex
def test_a_very_long_line_is_cut_as_a_short_one_is():
    wanted = "‖".join(['"Who?" asked Mr. Owl. ‖“It is I. ‖Go on.” '] * 600).strip()
    assert marked(wanted.replace("‖", ""), "en") == wanted


@pytest.mark.parametrize("code", ["de", "DE", "de-AT", "de_CH", "deu", "ger"])
def test_any_code_of_a_language_is_understood(code):
    corpus = read("a.txt", "Sie kam am 3. Mai. Sie schlief.", format="prose", written_in=code)
    assert sentences(corpus) == ["sie kam am 3 . mai .", "sie schlief ."]


@pytest.mark.parametrize("name", ["german", "Deutsch", "jp", "cz", "und", ""])
def test_what_is_no_code_of_a_language_is_refused(name):
    assert "`written_in` must be the code of a language" in refusal("a.txt", "owls hoot", written_in=name)
