"""Forms: cells of symbols in slots, such as `b i t` or `S T | IH | NG`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from connlang.base.errors import Mistake, Span, counted
from connlang.corpus.items import Cell
from connlang.corpus.notation import format_cell
from connlang.model.data.codes import Code, MarkCode, RandomCode, letter_cases

Form = tuple[tuple[str, ...], ...]  # the symbols in each slot, as their code lists them


def written_forms(cell: Cell, is_one_slot: bool = False) -> dict[str, list[list[str]]]:
    """Return the symbols in each slot of each form that a cell lists, by the form's text.

    `/` parts the forms, and an empty cell has none. Spaces part the slots, unless `|` does.
    """
    forms = {}
    for text in filter(None, map(str.strip, format_cell(cell).split("/"))):
        if "|" in text or is_one_slot:
            forms[text] = [slot.split() for slot in text.split("|")]
        else:
            forms[text] = [[symbol] for symbol in text.split()]
    return forms


class FormReader:
    """The reader of the forms in one column of a corpus, whose `cells` it is given.

    Letter case matters: in SAMPA, `S` is not `s`. It is forgiven only where the codes list all their symbols
    in one case, and the whole column is in the other.
    """

    def __init__(self, codes: Sequence[Code], cells: Iterable[Cell]) -> None:
        self._codes = codes
        self._slots: dict[tuple[int, tuple[str, ...]], tuple[str, ...]] = {}
        self._is_one_slot = len(codes) == 1 and isinstance(codes[0], MarkCode)
        listed = {case for code in codes if code.symbols for case in code.cases}
        self._forgives_case = len(listed) == 1 and len(letter_cases(map(format_cell, set(cells)))) == 1

    def forms(self, cell: Cell, span: Span | None) -> list[Form]:
        """Return all the forms that a cell lists."""
        return [self._form(*each, span) for each in written_forms(cell, self._is_one_slot).items()]

    def _form(self, text: str, slots: Sequence[Sequence[str]], span: Span | None) -> Form:
        if len(slots) != len(self._codes):
            message = f"`{text}` fills {counted(len(slots), 'slot')}, but the form has {len(self._codes)}"
            hint = "part the slots by spaces or, where a slot has several symbols or none, by `|`"
            raise Mistake(message, span, hint)
        form = []
        for slot in enumerate(map(tuple, slots)):
            if slot not in self._slots:
                self._slots[slot] = self._listed(text, *slot, span)
            form.append(self._slots[slot])
        return tuple(form)

    def _listed(self, text: str, slot: int, symbols: Sequence[str], span: Span | None) -> tuple[str, ...]:
        """Returns the symbols of one slot as its code lists them."""
        code = self._codes[slot]
        any_case = code.is_from_1_1 or (self._forgives_case and not isinstance(code, RandomCode))
        code.require(symbols, "symbol", span, any_case)
        if len(symbols) != 1 and not isinstance(code, MarkCode):
            message = f"slot {slot + 1} of `{text}` has {counted(len(symbols), 'symbol')}, and needs one"
            raise Mistake(message, span, "only a slot whose code is `marks` can have several, or none")
        return tuple("+".join(code.parts(symbol, any_case) or ()) for symbol in symbols)


def form_text(form: Form) -> str:
    if all(len(slot) == 1 for slot in form):
        return " ".join(slot[0] for slot in form)
    return " ".join(" | ".join(map(" ".join, form)).split())


def form_labels(codes: Sequence[Code]) -> tuple[str, ...]:
    return tuple(f"{slot}.{label}" for slot, code in enumerate(codes, 1) for label in code.labels)
