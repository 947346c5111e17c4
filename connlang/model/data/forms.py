"""Forms: cells of symbols in slots, such as `b i t` or `S T | IH | NG`."""

from __future__ import annotations

from collections.abc import Sequence

from connlang.base.errors import Mistake, Span, counted
from connlang.corpus.items import Cell
from connlang.corpus.notation import format_cell
from connlang.model.data.codes import Code, MarkCode

Form = tuple[tuple[str, ...], ...]  # the symbols in each slot, as their code lists them


def parse_forms(cell: Cell, codes: Sequence[Code], span: Span | None) -> list[Form]:
    """All that a cell lists, with `/` between them. An empty cell has none."""
    return [_form(text.strip(), codes, span) for text in format_cell(cell).split("/") if text.strip()]


def _form(text: str, codes: Sequence[Code], span: Span | None) -> Form:
    is_parted = "|" in text or (len(codes) == 1 and isinstance(codes[0], MarkCode))
    slots = [slot.split() for slot in text.split("|")] if is_parted else [[each] for each in text.split()]
    if len(slots) != len(codes):
        hint = "part the slots by spaces or, where a slot has several symbols or none, by `|`"
        raise Mistake(
            f"`{text}` fills {counted(len(slots), 'slot')}, but the form has {len(codes)}", span, hint
        )
    form = []
    for number, (symbols, code) in enumerate(zip(slots, codes, strict=True), 1):
        code.require(symbols, "symbol", span)
        if len(symbols) != 1 and not isinstance(code, MarkCode):
            message = f"slot {number} of `{text}` has {counted(len(symbols), 'symbol')}, and needs one"
            raise Mistake(message, span, "only a slot whose code is `marks` can have several, or none")
        form.append(tuple("+".join(code.parts(symbol) or ()) for symbol in symbols))
    return tuple(form)


def form_text(form: Form) -> str:
    if all(len(slot) == 1 for slot in form):
        return " ".join(slot[0] for slot in form)
    return " ".join(" | ".join(map(" ".join, form)).split())


def form_labels(codes: Sequence[Code]) -> tuple[str, ...]:
    return tuple(f"{slot}.{label}" for slot, code in enumerate(codes, 1) for label in code.labels)
