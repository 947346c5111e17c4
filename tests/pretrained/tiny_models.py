"""Tiny models with random weights, saved to folders, and a slow calculation to check the scorer by."""

import math

import pytest

TEXT = ["the horse raced past the barn fell.", "the old man, the boats.", "a dog\nran past a cat"] * 3


def libraries():
    """Returns torch, transformers and tokenizers, or skips the test."""
    reason = "the extra `pretrained` is not installed"
    return [pytest.importorskip(name, reason=reason) for name in ("torch", "transformers", "tokenizers")]


def _trained(kind):
    """Returns a tokeniser of `tokenizers` whose first three tokens are `<unk>`, `<s>` and `</s>`."""
    tokenizers = libraries()[2]
    models, cut, trainers = tokenizers.models, tokenizers.pre_tokenizers, tokenizers.trainers
    options = {"special_tokens": ["<unk>", "<s>", "</s>"], "show_progress": False}
    model, cutter, trainer = {
        "bytes": (
            models.BPE(),
            cut.ByteLevel(add_prefix_space=False),
            trainers.BpeTrainer(vocab_size=280, initial_alphabet=cut.ByteLevel.alphabet(), **options),
        ),
        "lossy": (models.BPE(), cut.Metaspace(), trainers.BpeTrainer(vocab_size=45, **options)),
        "unigram": (
            models.Unigram(),
            cut.Metaspace(),
            trainers.UnigramTrainer(unk_token="<unk>", initial_alphabet=list("</>"), **options),
        ),
        "wordpiece": (
            models.WordPiece(unk_token="<unk>"),
            cut.BertPreTokenizer(),
            trainers.WordPieceTrainer(vocab_size=45, **options),
        ),
        "suffix": (
            models.BPE(unk_token="<unk>", end_of_word_suffix="</w>"),
            cut.WhitespaceSplit(),
            trainers.BpeTrainer(vocab_size=45, end_of_word_suffix="</w>", **options),
        ),
    }[kind]
    backend = tokenizers.Tokenizer(model)
    backend.pre_tokenizer = cutter
    backend.train_from_iterator(TEXT, trainer)
    return backend


def _llama_style():
    """Returns a tokeniser with a dummy prefix, bytes to fall back on, and a start token that it adds."""
    tokenizers = libraries()[2]
    merges = [("▁", "t"), ("h", "e"), ("▁t", "he"), ("▁", "b"), ("a", "r"), ("▁", "h"), ("▁", "r")]
    entries = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    entries += [*"▁abcdefhlnoprst.", *map("".join, merges)]
    vocabulary = {entry: number for number, entry in enumerate(entries)}
    model = tokenizers.models.BPE(vocabulary, merges, unk_token="<unk>", byte_fallback=True)
    backend = tokenizers.Tokenizer(model)
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    backend.post_processor = tokenizers.processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    return backend


def tokenizer_of(kind, **special):
    backend = _llama_style() if kind == "llama" else _trained(kind)
    special = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"} | special
    return libraries()[1].PreTrainedTokenizerFast(tokenizer_object=backend, **special)


def network_of(tokenizer, architecture="LlamaForCausalLM", **settings):
    torch, transformers, _ = libraries()
    kind = getattr(transformers, architecture)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    usual = {"vocab_size": len(tokenizer), "max_position_embeddings": 64, "initializer_range": 0.3}
    tokens = {"bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id}
    torch.manual_seed(0)
    return kind(kind.config_class(**sizes | usual | tokens | settings)).eval()


class Tiny:
    """A saved model, which can also be asked for one prediction at a time."""

    def __init__(self, folder, tokenizer, network=None):
        self.folder, self.tokenizer = folder, tokenizer
        self.network = network_of(tokenizer) if network is None else network
        self.network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)

    def ids(self, text):
        return self.tokenizer(text, add_special_tokens=False)["input_ids"]

    def chance(self, context, tokens):
        """Returns the probability that one of the tokens comes next."""
        torch = libraries()[0]
        with torch.no_grad():
            logits = self.network(torch.tensor([context])).logits[0, -1]
        return float(logits.double().softmax(0)[tokens].sum())

    def beginning_with(self, *marks):
        return [number for token, number in self.tokenizer.get_vocab().items() if token.startswith(marks)]

    def by_definition(self, words, conventions, start=(1,)):
        """Returns each word's bits, from the probability of the text up to it and of that up to the last."""
        spaced = self.beginning_with("Ġ", "▁", "<0x20>")
        ending, unspaced = [*spaced, 2], sorted(set(range(len(self.tokenizer))) - set(spaced))
        before, bits = list(start) if conventions.start else [], []
        opening = len(before)
        for count in range(1, len(words) + 1):
            after = before[:opening] + self.ids(" " * conventions.space + " ".join(words[:count]))
            assert after[: len(before)] == before
            if before:
                chance = math.prod(
                    self.chance(after[:at], [after[at]]) for at in range(len(before), len(after))
                )
                if conventions.corrected:
                    chance *= self.chance(after, ending)
                    chance /= self.chance(before, ending if after[len(before)] in spaced else unspaced)
            bits.append(-math.log2(chance) if before else math.nan)
            before = after
        return bits


def passage(text):
    """Returns the text with a piece for each word."""
    first, *rest = text.split(" ")
    return first, *(f" {word}" for word in rest)
