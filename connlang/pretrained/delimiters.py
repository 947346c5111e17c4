"""Finds the tokens with which a model's texts start and end."""

from typing import Any

from connlang.base.errors import Mistake
from connlang.pretrained.tokeniser import Tokeniser

_SEPARATOR = "<|endoftext|>"
_HINT = "write `start=false`, which leaves the first word without a value"


def start_token(tokeniser: Tokeniser, model: Any) -> int:
    """Returns the token that came before a text in training, or refuses a model that has none."""
    name, tokenizer = tokeniser.name, tokeniser.original
    token = _declared_start(tokeniser, model.config.get_text_config())
    if token is None:
        raise Mistake(f"`{name}` has no start token, nor one that separates texts", hint=_HINT)
    embeddings = model.get_input_embeddings()
    if token >= len(embeddings.weight):
        cause = "has no embedding"
    elif not embeddings.weight[token].any() and token != getattr(embeddings, "padding_idx", None):
        cause = "has an embedding of zeros"
    else:
        return token
    raise Mistake(
        f"`{name}` was not trained with its start token `{tokenizer.convert_ids_to_tokens(token)}`, "
        f"which {cause}",
        hint=_HINT,
    )


def end_tokens(tokeniser: Tokeniser, model: Any) -> set[int]:
    """Returns the tokens that end a text."""
    declared = getattr(model.config.get_text_config(), "eos_token_id", None)
    listed = declared if isinstance(declared, list) else [declared]
    tokenizer = tokeniser.original
    return tokeniser.special & {tokenizer.eos_token_id, tokenizer.get_added_vocab().get(_SEPARATOR), *listed}


def _declared_start(tokeniser: Tokeniser, config: Any) -> int | None:
    """Returns the token that the tokeniser puts first, or else the declared start, or else the end of a text.

    A configuration's number counts only if it is a special token's, since many keep GPT-2's by mistake.
    """
    tokenizer = tokeniser.original
    usual = tokenizer(tokeniser.word, return_special_tokens_mask=True)
    if usual["special_tokens_mask"][:1] == [1]:
        return int(usual["input_ids"][0])
    declared = (tokenizer.bos_token_id, getattr(config, "bos_token_id", None), tokenizer.eos_token_id)
    token: int | None = next((each for each in declared if each in tokeniser.special), None)
    # A model tuned for chat may declare the mark of a turn, after which it expects a speaker and no text.
    if token is not None and tokenizer.convert_ids_to_tokens(token) in str(tokenizer.chat_template or ""):
        return int(tokenizer.get_added_vocab().get(_SEPARATOR, token))
    return token
