"""Models and texts that cannot be scored rightly are refused, with the cause and the remedy."""

import json

import pytest

from connlang.base.errors import Mistake, RunFailure
from connlang.pretrained.conventions import Conventions
from connlang.pretrained.scorer import Scorer
from tests.pretrained.tiny_models import Tiny, libraries, network_of, passage, tokenizer_of

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(tmp_path):
    return Tiny(tmp_path, tokenizer_of("bytes")).folder


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def refusal(folder, text="the horse", **conventions):
    with pytest.raises(Mistake) as caught:
        Scorer(folder).surprisals([passage(text)], Conventions(**conventions))
    return str(caught.value)


@pytest.mark.parametrize(
    ("architecture", "settings", "cause"),
    [
        ("BertForMaskedLM", {"initializer_range": 0.02}, "sees the words after"),
        ("RobertaForMaskedLM", {}, "sees the words after"),
        ("DistilBertForMaskedLM", {}, "`distilbert`, which is not a causal model"),
        ("T5ForConditionalGeneration", {"d_ff": 8}, "is an encoder-decoder"),
        ("LlamaModel", {}, "lacks 1 array of weights, which would be random: `lm_head.weight`"),
    ],
)
def test_models_of_other_kinds(tmp_path, capfd, architecture, settings, cause):
    tokenizer = tokenizer_of("bytes")
    Tiny(tmp_path, tokenizer, network_of(tokenizer, architecture, **settings))
    capfd.readouterr()
    assert cause in refusal(tmp_path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"num_hidden_layers": 3}, "which would be random"),
        ({"vocab_size": 500}, "which would be random"),
        ({"quantization_config": {"quant_method": "gptq", "bits": 4}}, "is quantised"),
        ({"model_type": "unheard-of"}, "the configuration of"),
    ],
)
def test_configurations_that_do_not_fit(folder, changes, cause):
    edit(folder / "config.json", **changes)
    assert cause in refusal(folder)


@pytest.mark.parametrize(
    ("file", "cause"),
    [("config.json", "configuration"), ("model.safetensors", "weights"), ("tokenizer.json", "tokeniser")],
)
def test_damaged_files(folder, file, cause):
    (folder / file).write_bytes((folder / file).read_bytes()[:100])
    assert f"the {cause} of `{folder}` cannot be loaded" in refusal(folder)


def test_weights_that_are_not_numbers(tmp_path):
    tokenizer = tokenizer_of("bytes")
    network = network_of(tokenizer)
    network.lm_head.weight.data[5] = float("nan")
    with pytest.raises(RunFailure, match="not numbers"):
        Scorer(Tiny(tmp_path, tokenizer, network).folder).surprisals([("the",)], Conventions())


def test_folders_that_hold_no_model(tmp_path):
    libraries()
    assert "there is no folder" in refusal(tmp_path / "absent")
    assert "has no `config.json`" in refusal(tmp_path)


def test_a_folder_of_another_revision(folder):
    with pytest.raises(Mistake, match="does not hold the revision `main`"):
        Scorer(folder, "main")


def test_a_model_without_its_tokeniser(tmp_path):
    network_of(tokenizer_of("bytes"), "GPT2LMHeadModel").save_pretrained(tmp_path)
    assert "has no tokeniser" in refusal(tmp_path)


def test_a_tokeniser_without_offsets(tmp_path):
    tokenizer = libraries()[1].ByT5Tokenizer()
    assert "does not say where in a text its tokens lie" in refusal(Tiny(tmp_path, tokenizer).folder)


def test_an_adapter(folder):
    (folder / "adapter_config.json").write_text("{}")
    assert "is an adapter" in refusal(folder)


@pytest.mark.parametrize("named_by", ["habit", "configuration", "index"])
def test_pickles_are_not_read(folder, named_by):
    file = "adapter_model.bin" if named_by == "configuration" else "pytorch_model.bin"
    weights = network_of(tokenizer_of("bytes")).state_dict()
    libraries()[0].save(weights, folder / file)
    (folder / "model.safetensors").unlink()
    if named_by == "configuration":
        edit(folder / "config.json", transformers_weights=file)
    if named_by == "index":
        index = {"metadata": {}, "weight_map": dict.fromkeys(weights, file)}
        (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    assert "does not have its weights as safetensors" in refusal(folder)


def test_shards_of_safetensors_are_read(folder):
    whole = Scorer(folder).surprisals([("the",)], Conventions())
    weights = libraries()[1].AutoModelForCausalLM.from_pretrained(folder)
    weights.save_pretrained(folder / "shards", max_shard_size="20KB")
    libraries()[1].AutoTokenizer.from_pretrained(folder).save_pretrained(folder / "shards")
    assert (folder / "shards" / "model.safetensors.index.json").exists()
    assert Scorer(folder / "shards").surprisals([("the",)], Conventions())[0] == pytest.approx(whole[0])


def test_a_models_own_code_is_not_run(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w').close()")
    edit(folder / "config.json", model_type="own", auto_map={"AutoConfig": "own.Config"})
    assert "needs code of its own" in refusal(folder)
    assert not (folder / "ran").exists()


def test_an_implementation_that_the_configuration_names_is_not_used(folder):
    before = Scorer(folder).surprisals([("the horse",)], Conventions())
    edit(folder / "config.json", attn_implementation="own", _attn_implementation="own")
    assert Scorer(folder).surprisals([("the horse",)], Conventions())[0] == pytest.approx(before[0])


def test_no_start_token(tmp_path):
    Tiny(tmp_path, tokenizer_of("bytes", bos_token=None, eos_token=None))
    assert "has no start token" in refusal(tmp_path)
    assert "`start=false`" in refusal(tmp_path)
    assert Scorer(tmp_path).surprisals([("the", " horse")], Conventions(start=False))[0][1] > 0


def test_a_start_token_outside_the_embeddings(tmp_path):
    tokenizer = tokenizer_of("bytes", bos_token="<|startoftext|>")
    Tiny(tmp_path, tokenizer, network_of(tokenizer, vocab_size=len(tokenizer) - 1))
    assert "not trained with its start token `<|startoftext|>`, which has no embedding" in refusal(tmp_path)


def test_a_start_token_with_an_embedding_of_zeros(tmp_path):
    tokenizer = tokenizer_of("bytes")
    network = network_of(tokenizer)
    network.get_input_embeddings().weight.data[1] = 0
    assert "an embedding of zeros" in refusal(Tiny(tmp_path, tokenizer, network).folder)


def test_the_correction_without_marks_of_spaces(tmp_path):
    assert "`corrected=false`" in refusal(Tiny(tmp_path, tokenizer_of("wordpiece")).folder)


@pytest.mark.parametrize(
    ("kind", "cause"), [("llama", "always marks the first word"), ("suffix", "does not mark the spaces")]
)
def test_a_space_that_would_change_nothing(tmp_path, kind, cause):
    assert cause in refusal(Tiny(tmp_path, tokenizer_of(kind)).folder, space=True)


@pytest.mark.parametrize("kind", ["unigram", "wordpiece", "suffix", "lossy"])
def test_a_word_that_would_be_unknown_or_dropped(tmp_path, kind):
    Tiny(tmp_path, tokenizer_of(kind))
    assert "has no tokens for `bärn`" in refusal(tmp_path, "the bärn the", corrected=False)
