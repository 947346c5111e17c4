"""What a rerun found."""

from __future__ import annotations

from connlang.api.common import Displayed
from connlang.api.text_layout import aligned, wrapped
from connlang.base.errors import counted
from connlang.runs.rerun.comparison import Account


class Rerun(Displayed, made_by="Run.rerun"):
    """Made by `Run.rerun`. It prints as `connlang rerun` does, and is true if it `agrees`."""

    def __init__(self, account: Account) -> None:
        self._account = account

    @property
    def agrees(self) -> bool:
        """Whether all that was compared agrees."""
        return not self._account.differences

    @property
    def differences(self) -> tuple[str, ...]:
        """The first difference in each file that has one."""
        return tuple(f"{each.part}: {each.text}" for each in self._account.differences)

    @property
    def causes(self) -> tuple[str, ...]:
        """What may have made the differences, the likeliest first."""
        return self._account.causes

    def __bool__(self) -> bool:
        return self.agrees

    def __str__(self) -> str:
        account, manifest = self._account, self._account.manifest
        total = sum(group.subjects for group in manifest.groups)
        trained = ("" if account.networks == total else f"{account.networks:,} of ") + counted(
            total, "network"
        )
        rows = [(each.part, "DIFFERS" if each.differs else each.text) for each in account.findings]
        paragraphs = [
            f"{manifest.name}, seed {manifest.seed}: {trained} trained and tested again",
            "\n".join(aligned(rows)),
            _listed("not compared", account.left_out),
            _listed("first difference", self.differences[:1]),
            _listed("further differences, the first in each file", self.differences[1:]),
            _listed("likely cause", self.causes[:1]),
            _listed("other possible causes", self.causes[1:]),
            "The rerun agrees with the run." if self.agrees else "The rerun does not agree with the run.",
        ]
        return "\n\n".join(filter(None, paragraphs))


def _listed(heading: str, texts: tuple[str, ...]) -> str:
    return "\n".join([heading, *(wrapped(text, "  ", "    ") for text in texts)]) if texts else ""
