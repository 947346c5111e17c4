"""Finds the tokens with which a model's texts start and end."""

from typing import Any

from connlang.base.errors import Mistake

_SEPARATOR = "<|endoftext|>"
_HINT = "write `start=false`, which leaves the first word without a value"


def start_token(name: str, tokenizer: Any, model: Any, special: set[int]) -> int:
    """Returns the token that came before a text in training, or refuses a model that has none."""
    token = _declared_start(tokenizer, model.config.get_text_config(), special)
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


def end_tokens(tokenizer: Any, model: Any, special: set[int]) -> set[int]:
    """Returns the tokens that end a text."""
    declared = getattr(model.config.get_text_config(), "eos_token_id", None)
    listed = declared if isinstance(declared, list) else [declared]
    return special & {tokenizer.eos_token_id, tokenizer.get_vocab().get(_SEPARATOR), *listed}


def _declared_start(tokenizer: Any, config: Any, special: set[int]) -> int | None:
    """Returns the token that the tokeniser puts first, or else the declared start, or else the end of a text.

    A configuration's number counts only if it is a special token's, since many keep GPT-2's by mistake.
    """
    empty = tokenizer("")["input_ids"]
    ends = len(empty) == 1 and _is_appended(tokenizer)
    if empty and not ends:
        return int(empty[0])
    declared = (tokenizer.bos_token_id, getattr(config, "bos_token_id", None), tokenizer.eos_token_id)
    token: int | None = next((each for each in declared if each in special), None)
    # A model tuned for chat may declare the mark of a turn, after which it expects a speaker and no text.
    if token is not None and tokenizer.convert_ids_to_tokens(token) in str(tokenizer.chat_template or ""):
        return int(tokenizer.get_vocab().get(_SEPARATOR, token))
    return token


def _is_appended(tokenizer: Any) -> bool:
    """Whether the one token that the tokeniser adds comes after a text."""
    any_text = tokenizer.convert_ids_to_tokens(tokenizer("")["input_ids"][0])
    return not tokenizer(any_text, return_special_tokens_mask=True)["special_tokens_mask"][0]
