"""Japanese, Chinese and Thai, raw and parted; and characters as tokens. The sentences are model-written."""

import json
import sys
import unicodedata

import pytest

from connlang.corpus import analysers
from connlang.corpus.reading import ReadOptions, read_corpus
from connlang.corpus.tokenising import Tokeniser
from tests.corpus.support import file, read, refusal, sentences

RAW = ["子供が学校へ行きました。", "猫が魚を食べた。"]
CUT = ["子供 が 学校 へ 行き まし た 。", "猫 が 魚 を 食べ た 。"]
# Parted otherwise than the analyser would part them.
PARTED = ["子供 が 学校 へ 行きました 。", "ジョン・スミス が Tシャツ を 3枚 買った 。"]


@pytest.fixture
def sudachi():
    return pytest.importorskip("sudachipy").Dictionary(dict="core").tokenizer()


@pytest.fixture
def no_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sudachipy", None)
    analysers.sudachi_dictionary.cache_clear()


def in_each_format(first, second):
    conditions = [
        {"condition_name": name, "regions": [{"region_number": 1, "content": text}]}
        for name, text in (("a", first), ("b", second))
    ]
    return [
        ("a.txt", first + second if " " not in first else f"{first} {second}", {"format": "prose"}),
        ("a.txt", f"{first}\n{second}\n", {}),
        ("a.csv", f"sentence,kind\n{first},a\n{second},b\n", {}),
        ("a.csv", f"sentence_good,sentence_bad\n{first},{second}\n", {}),
        ("a.jsonl", json.dumps({"good_sentence": first, "bad_sentence": second}), {}),
        ("a.json", json.dumps({"items": [{"item_number": 1, "conditions": conditions}]}), {}),
        ("a.in", f"{first}## AGENT=A\n{second}## AGENT=B\n", {}),
    ]


@pytest.mark.parametrize(("name", "text", "options"), in_each_format(*RAW))
def test_raw_japanese_is_cut_into_words(sudachi, name, text, options):
    corpus = read(name, text, **options)
    assert sentences(corpus) == CUT
    assert {"sudachipy", "sudachidict-core"} < set(corpus.tokeniser.libraries())
    assert sentences(read(name, unicodedata.normalize("NFD", text), **options)) == CUT


@pytest.mark.parametrize(("name", "text", "options"), in_each_format(*RAW))
def test_without_the_extra_raw_japanese_is_refused(no_extra, name, text, options):
    assert "the extra `japanese`" in refusal(name, text, **options)


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        *in_each_format(*PARTED),
        ("a.cha", "".join(f"*MOT:\t{each[:-1]}.\n" for each in PARTED), {}),
        (
            "a.csv",
            "item,word\n" + "".join(f"{n},{word}\n" for n in (0, 1) for word in PARTED[n].split()),
            {"format": "words"},
        ),
    ],
)
def test_parted_japanese_keeps_its_words_and_needs_no_extra(no_extra, name, text, options):
    if name.endswith(".cha"):
        pytest.importorskip("pylangacq")
    corpus = read(name, text, case="keep", **options)
    assert [list(item.words[:-1]) for item in corpus.items] == [each.split()[:-1] for each in PARTED]


def test_punctuation_is_parted_from_parted_words():
    text = "「誰 だ？」 と 母 が 聞いた。\n子供 は、 3.5個 と 答えた。"
    assert sentences(read("a.txt", text, format="prose")) == [
        "「 誰 だ ？ 」 と 母 が 聞いた 。",
        "子供 は 、 3.5個 と 答えた 。",
    ]


def test_one_word_lines_are_kept(no_extra):
    lines = [*PARTED, "ありがとうございました", "行きました"]
    assert sentences(read("a.txt", "\n".join(lines), case="keep")) == lines
    assert sentences(read("a.txt", "ふくろう\n学校\nケーキ")) == ["ふくろう", "学校", "ケーキ"]


def test_text_that_only_cites_a_word_and_korean_need_no_analyser(no_extra):
    lines = ["we went to 北京大学 by train last week .", "아이가 학교에 간다 ."]
    assert sentences(read("a.txt", "\n".join(lines))) == lines
    assert sentences(read("a.txt", "大韓民國은 民主共和國이다.", written_in="ko")) == [
        "大韓民國은 民主共和國이다 ."
    ]


def test_stray_spaces_and_latin_words_leave_text_raw(sudachi):
    lines = [
        "子供が学校へ 行きました。",
        "兄はNew YorkでiPhone 15を買った。",
        "<unk>が魚を食べた。",
        "Owls hoot, too.",
    ]
    assert sentences(read("a.txt", "\n".join(lines))) == [
        CUT[0],
        "兄 は new york で iphone 15 を 買っ た 。",
        "<unk> が 魚 を 食べ た 。",
        "owls hoot, too .",
    ]


@pytest.mark.parametrize(
    "text", ["山田 太郎が本を読んだ。", "\n".join([*PARTED * 50, RAW[0]])], ids=["few", "mixed"]
)
def test_text_that_is_half_parted_is_refused_until_an_option_settles_it(sudachi, text):
    assert "tokens=words" in refusal("a.txt", text)
    assert len(read("a.txt", text, tokens="spaced").items[-1].words) <= 3
    assert len(read("a.txt", text, tokens="words").items[-1].words) == 8


@pytest.mark.parametrize("width", [3, 4, 7])
def test_raw_prose_may_wrap_anywhere(sudachi, width):
    text = "".join(RAW)
    wrapped = "\n".join(text[start : start + width] for start in range(0, len(text), width))
    assert sentences(read("a.txt", wrapped, format="prose")) == CUT


def test_a_sentence_past_the_analysers_limit_is_cut_as_its_parts_are(sudachi):
    clause = "子供が学校へ行き、"
    words = [word for item in read("a.txt", clause * 2000, format="prose").items for word in item.words]
    assert words == [each.surface() for each in sudachi.tokenize(clause)] * 2000


def test_regions_and_the_critical_word_in_raw_text(sudachi):
    for corpus in (
        read("a.txt", "猫が|[魚]を|食べた。", regions=("|",)),
        read("a.txt", "猫が | [魚]を | 食べた。", regions=("|",)),
        read("a.csv", "s,o,v\n猫が,[魚]を,食べた。", regions=("s", "o", "v")),
    ):
        (item,) = corpus.items
        assert (" ".join(item.words), item.critical) == (CUT[1], 2)
        assert [(each.text, each.stop) for each in item.regions] == [
            ("猫が", 2),
            ("魚を", 4),
            ("食べた。", 7),
        ]
    assert "these hold 2: `食べ た`" in refusal("a.txt", "猫が魚を[食べた]。")
    assert "one critical word" in refusal("a.txt", "[猫]が[魚]を食べた。")


def test_rows_of_phrases_are_cut_like_an_analysed_corpus(sudachi):
    rows, like = file("a.csv", "item,word\n1,猫が\n1,魚を\n1,食べた。"), read("a.txt", RAW[0]).tokeniser
    assert sentences(read_corpus(rows, ReadOptions(format="words"))) == ["猫が 魚を 食べた 。"]
    assert sentences(read_corpus(rows, ReadOptions(format="words"), like=like)) == [CUT[1]]
    assert sentences(read_corpus(file("a.txt", PARTED[0]), ReadOptions(), like=like)) == PARTED[:1]


def test_chinese_characters_alone_need_their_language(sudachi):
    assert 'written_in="zh"' in refusal("a.txt", "孩子去学校。")
    corpus = read("a.txt", "孩子去学校。他说：“你好。”", format="prose", written_in="zh-Hans")
    assert sentences(corpus)[0] == "孩子 去 学校 。"
    assert corpus.tokeniser.libraries() == ("sentencex", "regex", "icu4py")
    assert read("a.txt", "国家公務員試験", written_in="ja").tokeniser.analyser == "sudachi"


def test_thai_is_raw_though_spaces_part_its_phrases():
    assert sentences(read("a.txt", "เด็กไปโรงเรียน แมวกินปลา")) == ["เด็ก ไป โรงเรียน แมว กิน ปลา"]
    parted = "เด็ก ไป โรงเรียน แมว กินปลา"
    assert sentences(read("a.txt", parted, format="prose")) == [parted]


def test_characters_as_tokens():
    corpus = read("a.txt", "Many y[e]ars <unk> กิน.\n学校へ", tokens="characters")
    assert sentences(corpus) == ["m a n y y e a r s <unk> กิ น .", "学 校 へ"]
    assert corpus.items[0].critical == 5
    assert sentences(read("a.txt", "Go on. No.", format="prose", tokens="characters")) == [
        "g o o n .",
        "n o .",
    ]
    assert "`tokens` is for text" in refusal("a.ex", "I: 1 T: 1;", tokens="characters")


def test_tokens_that_use_no_dictionary(no_extra):
    assert sentences(read("a.txt", RAW[1], tokens="spaced")) == ["猫が魚を食べた 。"]
    text = "猫がケーキとpieを食べた。"
    assert sentences(read("a.txt", text, format="prose", tokens="unicode")) == [
        "猫 が ケーキ と pie を 食 べ た 。"
    ]


def test_only_the_libraries_in_use_are_named():
    assert Tokeniser().libraries() == read("a.txt", "owls hoot").tokeniser.libraries() == ()
    assert read("a.txt", "owls hoot", format="prose").tokeniser.libraries() == ("sentencex", "regex")
    assert read("a.csv", "sen,wrong_sen\na b,b a").tokeniser.libraries() == ("regex",)
