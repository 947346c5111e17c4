"""The scorer's numbers, against the definition, on tiny models with each kind of tokeniser."""

import itertools
import logging
import math
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from connlang.base.errors import MissingExtra
from connlang.pretrained.conventions import Conventions
from connlang.pretrained.scorer import Scorer
from tests.pretrained.tiny_models import Tiny, libraries, network_of, passage, tokenizer_of

USUAL, PLAIN = Conventions(), Conventions(corrected=False)
SENTENCE = "the horse raced past the barn fell."
slow = pytest.mark.slow


@pytest.fixture(scope="module", params=["bytes", "llama"])
def tiny(request, tmp_path_factory):
    return Tiny(tmp_path_factory.mktemp("model"), tokenizer_of(request.param))


def bits_of(tiny, pieces, conventions=USUAL):
    return Scorer(tiny.folder).surprisals([pieces], conventions)[0]


def test_importing_the_scorer_imports_nothing_heavy():
    code = "import sys, connlang.pretrained.scorer; print({'torch', 'transformers'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(MissingExtra, match="the extra `pretrained`"):
        Scorer("openai-community/gpt2")


@slow
@pytest.mark.parametrize(("start", "corrected"), list(itertools.product([True, False], repeat=2)))
@pytest.mark.parametrize("text", [SENTENCE, "élan of the naïve 🐎 horse", "barn"])
def test_words_get_what_the_definition_gives(tiny, text, start, corrected):
    conventions = Conventions(start, corrected)
    bits = bits_of(tiny, passage(text), conventions)
    assert bits.dtype == np.float64
    assert_allclose(bits, tiny.by_definition(text.split(), conventions), atol=1e-4)


@slow
def test_a_space_can_precede_the_first_word(tmp_path):
    tiny, spaced = Tiny(tmp_path, tokenizer_of("bytes")), Conventions(space=True)
    expected = [0, *tiny.by_definition(SENTENCE.split(), spaced)]
    assert_allclose(bits_of(tiny, ("", *passage(SENTENCE)), spaced), expected, atol=1e-4)


@slow
def test_corrected_probabilities_of_all_words_sum_to_one(tmp_path):
    """With one letter, every word can be listed. The plain probabilities do not sum to 1."""
    torch, transformers, tokenizers = libraries()
    vocabulary = {"<s>": 0, "</s>": 1, "a": 2, "▁a": 3}
    entries = [(token, -1.0) for token in vocabulary]
    backend = tokenizers.Tokenizer(tokenizers.models.Unigram(entries, unk_id=0))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", eos_token="</s>"
    )
    network = network_of(tokenizer, "PhiForCausalLM", initializer_range=0.1)
    network.lm_head.bias.data = torch.tensor([-50.0, 0, 0, 0])  # A start token never comes again.
    tiny = Tiny(tmp_path, tokenizer, network)
    words = [("a", " " + "a" * length) for length in range(1, 40)]
    corrected, plain = (
        sum(2 ** -bits[1] for bits in Scorer(tmp_path).surprisals(words, each)) for each in (USUAL, PLAIN)
    )
    ends = tiny.chance([0, 3], [1]) / tiny.chance([0, 3], [1, 3])
    assert corrected + ends == pytest.approx(1, abs=1e-5)
    assert abs(plain + ends - 1) > 0.001


@slow
def test_a_token_counts_with_the_piece_in_which_it_begins(tiny):
    assert len(tiny.ids("the the")) == len(tiny.ids("the")) + 1
    the, second, barn = bits_of(tiny, ("the", " the", " barn."))
    bits = bits_of(tiny, ("", "the", " ", "t", "he", "", " barn", ".", ""))
    assert_allclose(bits[:6], [0, the, 0, second, 0, 0])
    assert bits[6] + bits[7] == pytest.approx(barn)
    assert bits[6] > 0 < bits[7]
    assert bits[8] == 0
    assert bits_of(tiny, ("the the barn.",)) == pytest.approx(the + second + barn)


@slow
def test_the_end_of_a_word_is_paid_for_by_its_last_piece(tiny):
    pieces = ("the", " barn", ".", " fell")
    change = bits_of(tiny, pieces) - bits_of(tiny, pieces, PLAIN)
    ending = [*tiny.beginning_with("Ġ", "▁", "<0x20>"), 2]
    assert change[1] == pytest.approx(math.log2(tiny.chance([1, *tiny.ids("the")], ending)), abs=1e-4)
    assert change[2] == pytest.approx(-math.log2(tiny.chance([1, *tiny.ids("the barn.")], ending)), abs=1e-4)


@slow
@pytest.mark.parametrize("gap", ["  ", "\n", " \n\n", "\t", "\xa0"])
def test_any_white_space_counts_with_the_next_word(tiny, gap):
    pieces = ("the", f"{gap}barn", " fell")
    plain, corrected = bits_of(tiny, pieces, PLAIN), bits_of(tiny, pieces)
    assert plain[0] == pytest.approx(bits_of(tiny, ("the",), PLAIN)[0], abs=1e-4)
    whole = ("".join(pieces).replace(gap, " "),)
    ending = [*tiny.beginning_with("Ġ", "▁", "<0x20>"), 2]
    # Inside a text the correction only moves bits, so the total changes by the two outer terms alone.
    last, other = (math.log2(tiny.chance([1, *tiny.ids("".join(each))], ending)) for each in (pieces, whole))
    first = (bits_of(tiny, whole) - bits_of(tiny, whole, PLAIN))[0] + other
    assert corrected.sum() == pytest.approx(plain.sum() + first - last, abs=1e-3)
    assert (corrected > 0).all()


@slow
def test_a_word_before_a_line_break_may_end_with_any_white_space(tmp_path):
    tiny, pieces = Tiny(tmp_path, tokenizer_of("llama")), ("the", " barn", "\nfell")
    white = [f"<0x{byte:02X}>" for byte in range(128) if chr(byte).isspace()]
    ended = tiny.chance([1, *tiny.ids("the barn")], [*tiny.beginning_with("▁", *white), 2])
    begun = tiny.chance([1, *tiny.ids("the")], [*tiny.beginning_with("▁", "<0x20>"), 2])
    change = bits_of(tiny, pieces) - bits_of(tiny, pieces, PLAIN)
    assert change[1] == pytest.approx(-math.log2(ended / begun), abs=1e-4)


@slow
def test_a_script_without_spaces_is_not_corrected(tiny):
    pieces = ("犬", "が", "走る", "。")
    plain = bits_of(tiny, pieces, PLAIN)
    assert (plain > 0).all()
    assert_array_equal(bits_of(tiny, pieces), plain)
    assert np.isnan(bits_of(tiny, pieces, Conventions(start=False))).tolist() == [True, False, False, False]


@slow
def test_without_a_start_token_every_piece_of_the_first_word_has_no_value(tiny):
    bits = bits_of(tiny, ("", "t", "h", "e", ",", " barn"), Conventions(start=False))
    assert np.isnan(bits).tolist() == [False, True, True, True, True, False]


@slow
def test_passages_without_text_get_zeros(tiny):
    scorer = Scorer(tiny.folder)
    assert scorer.surprisals([], USUAL) == []
    assert [bits.tolist() for bits in scorer.surprisals([(), ("", "")], USUAL)] == [[], [0, 0]]


@slow
@pytest.mark.parametrize("kind", ["bytes", "llama", "unigram"])
def test_the_name_of_a_special_token_stays_text(tmp_path, kind):
    bits = bits_of(Tiny(tmp_path, tokenizer_of(kind)), ("the ", *"</s>", *"<s>"), PLAIN)
    assert (bits > 0).all()


@slow
def test_marks_at_the_ends_of_words_need_no_correction(tmp_path):
    tiny = Tiny(tmp_path, tokenizer_of("suffix"))
    assert_allclose(bits_of(tiny, passage(SENTENCE)), tiny.by_definition(SENTENCE.split(), PLAIN), atol=1e-4)


@slow
def test_wordpiece_is_scored_without_the_correction(tmp_path):
    tiny = Tiny(tmp_path, tokenizer_of("wordpiece"))
    expected = tiny.by_definition(SENTENCE.split(), PLAIN)
    assert_allclose(bits_of(tiny, passage(SENTENCE), PLAIN), expected, atol=1e-4)


@slow
def test_the_end_of_a_text_serves_where_there_is_no_start_token(tmp_path):
    tokenizer = tokenizer_of("bytes", bos_token=None)
    tiny = Tiny(tmp_path, tokenizer, network_of(tokenizer, bos_token_id=100))  # an ordinary token's number
    expected = tiny.by_definition(SENTENCE.split(), USUAL, start=[2])
    assert_allclose(bits_of(tiny, passage(SENTENCE)), expected, atol=1e-4)


@slow
def test_the_mark_of_a_turn_in_a_chat_is_not_taken_for_the_start_of_a_text(tmp_path):
    tokenizer = tokenizer_of("bytes", pad_token="<|endoftext|>", chat_template="<s>user {{ messages }}</s>")
    tiny = Tiny(tmp_path, tokenizer)
    expected = tiny.by_definition(SENTENCE.split(), PLAIN, start=[tokenizer.pad_token_id])
    assert_allclose(bits_of(tiny, passage(SENTENCE), PLAIN), expected, atol=1e-4)


@slow
@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("GPT2LMHeadModel", {"vocab_size": 320}),
        ("GPTNeoXForCausalLM", {}),
        ("Gemma2ForCausalLM", {"num_key_value_heads": 2, "attn_logit_softcapping": 0.5, "head_dim": 8}),
        ("MixtralForCausalLM", {"num_key_value_heads": 2}),
        ("MambaForCausalLM", {}),
        ("RobertaForCausalLM", {"is_decoder": True, "pad_token_id": 0}),
    ],
)
def test_other_architectures(tmp_path, architecture, settings):
    tokenizer = tokenizer_of("bytes")
    tiny = Tiny(
        tmp_path, tokenizer, network_of(tokenizer, architecture, attn_implementation="eager", **settings)
    )
    short, long = Scorer(tmp_path).surprisals([passage(SENTENCE), passage(" ".join([SENTENCE] * 9))], PLAIN)
    assert_allclose(short, tiny.by_definition(SENTENCE.split(), PLAIN), atol=1e-3)
    assert (long > 0).all()


@slow
def test_half_precision_weights_are_run_in_float32(tmp_path):
    tokenizer = tokenizer_of("bytes")
    tiny = Tiny(tmp_path, tokenizer, network_of(tokenizer).bfloat16())
    tiny.network = network_of(tokenizer)
    for weights in tiny.network.parameters():
        weights.data = weights.data.bfloat16().float()
    assert_allclose(bits_of(tiny, passage(SENTENCE)), tiny.by_definition(SENTENCE.split(), USUAL), atol=1e-4)


@slow
def test_order_and_repeats_change_nothing_and_company_next_to_nothing(tiny):
    rng, scorer = np.random.default_rng(0), Scorer(tiny.folder)
    passages = [passage(" ".join(rng.choice(SENTENCE.split(), count))) for count in range(1, 50)]
    together = scorer.surprisals(passages, USUAL)
    order = [*rng.permutation(49), 3, 3, 40]
    for number, bits in zip(order, scorer.surprisals([passages[each] for each in order], USUAL), strict=True):
        assert_array_equal(bits, together[number])
    for pieces, bits in zip(passages, together, strict=True):
        assert_allclose(scorer.surprisals([pieces], USUAL)[0], bits, atol=1e-4)


@slow
@pytest.mark.parametrize(("window", "count"), [(8, 7), (8, 8), (8, 30), (7, 30)])
def test_a_long_passage_is_scored_in_overlapping_windows(tmp_path, window, count):
    tokenizer = tokenizer_of("llama")
    tiny = Tiny(tmp_path, tokenizer, network_of(tokenizer, "GPT2LMHeadModel", max_position_embeddings=window))
    pieces = ("the", *np.random.default_rng(0).choice([" the", "c", "d", "l", "n", "o"], count - 1))
    ids, reports = [1, *tiny.ids("".join(pieces))], []
    assert len(ids) == count + 1
    bits = Scorer(tmp_path).surprisals([pieces], PLAIN, lambda *report: reports.append(report))[0]
    for at in range(1, len(ids)):
        start = next(start for start in itertools.count(0, window // 2) if at - start <= window)
        assert bits[at - 1] == pytest.approx(-math.log2(tiny.chance(ids[start:at], [ids[at]])), abs=1e-4)
    assert reports == sorted(reports)
    assert reports[-1] == (len(ids), len(ids))


@slow
def test_the_model_is_given_a_bounded_number_of_tokens_at_once(tmp_path, monkeypatch):
    tokenizer, sizes = tokenizer_of("llama"), []
    from connlang.pretrained.windows import LONGEST_WINDOW

    tiny = Tiny(tmp_path, tokenizer, network_of(tokenizer, max_position_embeddings=10**6))
    forward = type(tiny.network).forward

    def watched(self, input_ids, **options):
        sizes.append(input_ids.numel())
        return forward(self, input_ids, **options)

    monkeypatch.setattr(type(tiny.network), "forward", watched)
    passages = [("the", *[" the"] * 5000), *((f"{number} the barn",) for number in range(1000))]
    Scorer(tmp_path).surprisals(passages, USUAL)
    assert max(sizes) == LONGEST_WINDOW
    assert sum(sizes) < 2 * sum(len(tiny.ids("".join(each))) for each in passages)


@slow
def test_the_callers_settings_are_kept(tiny, capfd):
    torch, transformers, _ = libraries()

    def settings():
        levels = [logging.getLogger(name).level for name in ("transformers", "huggingface_hub")]
        bars = transformers.logging.is_progress_bar_enabled(), transformers.logging.set_tqdm_hook(None)
        state = torch.get_num_threads(), torch.is_grad_enabled(), torch.get_rng_state().tolist()
        return levels, bars, state

    before = settings()
    capfd.readouterr()
    bits_of(tiny, passage(SENTENCE))
    assert settings() == before
    assert capfd.readouterr() == ("", "")


@slow
def test_a_folders_revision_follows_its_files(tmp_path):
    tokenizer = tokenizer_of("llama")
    Tiny(tmp_path / "a", tokenizer)
    Tiny(tmp_path / "b", tokenizer)
    (tmp_path / "b" / "README.md").write_text("Notes.")
    Tiny(tmp_path / "c", tokenizer, network_of(tokenizer).half().float())
    Tiny(tmp_path / "d", tokenizer_of("llama", pad_token="<unk>"))
    a, b, c, d = (Scorer(tmp_path / name).revision for name in "abcd")
    assert a.startswith("sha256:")
    assert a == b == Scorer(tmp_path / "a", a).revision
    assert len({a, c, d}) == 3
