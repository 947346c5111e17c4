"""The `-1` among a Dual-path file's event features, which makes those after it less prominent."""

from __future__ import annotations

from dataclasses import dataclass

from connlang.base.errors import Diagnostic, Span

MARK = "-1"
ASSUMED = 0.5


@dataclass
class Weakening:
    """What each `-1` multiplies the later features by. No file says so: it is in the model's own script."""

    stated: float | None
    first_use: Span | None = None

    def applied(self, value: float, span: Span) -> float:
        self.first_use = self.first_use or span
        return value * (ASSUMED if self.stated is None else self.stated)

    def warnings(self) -> tuple[Diagnostic, ...]:
        if self.stated is not None or self.first_use is None:
            return ()
        message = f"the file does not say how much `{MARK}` weakens the features after it, so they are halved"
        hint = f"give `read` the factor that the original model used, or weaken={ASSUMED} to accept this one"
        return (Diagnostic(message, self.first_use, hint, "warning"),)
