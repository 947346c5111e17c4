"""Cuts a text into a model's tokens, and knows which tokens begin a word."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import tokenizers

from connlang.base.errors import Mistake

_UNMATCHABLE = "\U0010ffff"  # Unicode keeps this out of texts


@dataclass(frozen=True)
class Tokens:
    """A text's tokens, and for each the stretch of characters that it comes from."""

    ids: tuple[int, ...]
    offsets: list[tuple[int, int]]


class Tokeniser:
    """A model's tokeniser, which adds no token to a text and reads none of it as a special token.

    `spellings` holds the text of each ordinary token, with a real space for the tokeniser's mark of one.
    """

    def __init__(self, name: str, tokenizer: Any, size: int) -> None:
        """Takes a tokeniser of `transformers`, for a model that has embeddings for `size` tokens."""
        self.name, self.original = name, tokenizer
        layout = json.loads(tokenizer.backend_tokenizer.to_str())
        self._model = layout["model"]
        self.special = {each["id"] for each in layout["added_tokens"] if each["special"]}
        vocabulary = tokenizer.get_vocab()
        unknown = {self._model.get("unk_id"), vocabulary.get(self._model.get("unk_token"))}
        is_byte_level = '"ByteLevel"' in json.dumps([layout["normalizer"], layout["pre_tokenizer"]])
        spell = _spell_bytes if is_byte_level else _spell_characters
        self.spellings: dict[int, str] = {
            number: spell(token)
            for token, number in sorted(vocabulary.items(), key=lambda entry: entry[1])
            if number < size and number not in self.special and number not in unknown
        }
        self._backend = _literal_backend(layout, self.special)

    def encode(self, text: str) -> Tokens:
        """Returns a text's tokens, or refuses it and names a word for which the model has none."""
        if (tokens := self._known(text)) is not None:
            return tokens
        parts = (*text.split(), *text)
        word = next((part for part in parts if self._known(part) is None), text)
        raise Mistake(
            f"`{self.name}` has no tokens for `{word if word.isprintable() else ascii(word)[1:-1]}`",
            hint="write it in another way, or give a model whose vocabulary covers it",
        )

    def _known(self, text: str) -> Tokens | None:
        try:
            encoding = self._backend.encode(text, add_special_tokens=False)
        except Exception:  # `tokenizers` raises nothing narrower for a character that it has no token for.
            return None
        ids = tuple(encoding.ids)
        return Tokens(ids, encoding.offsets) if all(each in self.spellings for each in ids) else None

    @cached_property
    def word(self) -> str:
        """Some word that the tokeniser knows, to try its habits on."""
        words = (spelling.strip() for spelling in self.spellings.values())
        return next((word for word in words if word.isalpha() and self._known(word)), "a")

    @property
    def marks_ends(self) -> bool:
        """Whether a word's last token says that the word ends there, which leaves nothing to correct."""
        return self._model["type"] == "WordLevel" or bool(self._model.get("end_of_word_suffix"))

    @cached_property
    def marks_beginnings(self) -> bool:
        """Whether the space between two words begins a token, and does not end one or go missing."""
        words = [spelling for spelling in self.spellings.values() if spelling.strip()]
        if sum(word.endswith(" ") for word in words) > sum(word.startswith(" ") for word in words):
            return False
        pair = self._known(f"{self.word} {self.word}")
        return pair is not None and any(self.spellings[each].startswith(" ") for each in pair.ids[1:])

    def check_corrected(self) -> None:
        if not (self.marks_ends or self.marks_beginnings):
            raise Mistake(
                f"the tokeniser of `{self.name}` does not mark the spaces before words, "
                "which `corrected=true` needs",
                hint="write `corrected=false`",
            )

    def check_space(self) -> None:
        if not self.marks_beginnings:
            cause = "does not mark the spaces before words"
        elif self.spellings[self.encode(self.word).ids[0]].startswith(" "):
            cause = "always marks the first word as if a space came before it"
        else:
            return
        raise Mistake(
            f"the tokeniser of `{self.name}` {cause}, so `space=true` cannot be honoured",
            hint="write `space=false`",
        )


def _literal_backend(layout: dict[str, Any], special: set[int]) -> Any:
    """Returns a copy of a tokeniser that cuts the whole text as it stands, in the same way every time."""
    model = dict(layout["model"])
    if model["type"] == "Unigram":  # It would find `</s>` among its ordinary entries.
        model["vocab"] = [
            (token + _UNMATCHABLE if number in special else token, score)
            for number, (token, score) in enumerate(model["vocab"])
        ]
        layout = layout | {"added_tokens": [each for each in layout["added_tokens"] if _stays(each, model)]}
    if model["type"] == "BPE":  # With no unknown token it would drop a character. With a false one it raises.
        model |= {"dropout": None, "unk_token": model["unk_token"] or _UNMATCHABLE}
    changes = {"model": model, "truncation": None, "padding": None, "post_processor": None}
    backend = tokenizers.Tokenizer.from_str(json.dumps(layout | changes))
    backend.encode_special_tokens = True
    return backend


def _stays(added: dict[str, Any], model: dict[str, Any]) -> bool:
    """Whether an added token keeps its number. One that was renamed would get another, and shift the rest."""
    return not added["special"] or added["id"] >= len(model["vocab"])


def _spell_bytes(token: str) -> str:
    """Returns the text of a token such as GPT-2's `Ġthe`."""
    return str(tokenizers.decoders.ByteLevel().decode([token]))


def _spell_characters(token: str) -> str:
    """Returns the text of a token such as SentencePiece's `▁the` or `<0x0A>`."""
    if byte := re.fullmatch(r"<0x([0-7][0-9A-F])>", token):
        return chr(int(byte[1], 16))
    return token.replace("▁", " ")
