"""Finds and reads the files that a simulation names, and remembers them as they were.

Everything is read through one `Files`. Its snapshot goes into the run folder and to workers, which
rebuild the simulation from it without touching the user's disk.
"""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from connlang.base import limits, resources
from connlang.base.errors import Mistake, Source, Span, suggest

_UTF8_HINT = "save the file as UTF-8"
ENCODING_HINT = 'save the file as UTF-8, or name its encoding, such as encoding="cp1252" or "shift_jis"'


@dataclass(frozen=True)
class File:
    """The contents of one file. `name` is what messages call it; `key` is its file name in a snapshot.

    One that `is_saved` is among the sources of a run, which must open though a later release may refuse it.
    """

    name: str
    key: str
    data: bytes = field(repr=False)
    path: Path | None = None
    is_saved: bool = field(default=False, compare=False)

    def source(self, encoding: str = "utf-8", hint: str = _UTF8_HINT) -> Source:
        return decode(self.name, self.data, encoding, hint)


def decode(name: str, data: bytes, encoding: str = "utf-8", hint: str = _UTF8_HINT) -> Source:
    try:
        return text_source(name, data.decode(encoding))
    except UnicodeDecodeError as error:
        before = text_source(name, data[: error.start].decode(encoding, "replace"))
        span = Span(before, len(before.lines), len(before.lines[-1]) + 1)
        raise Mistake(f"this file is not {encoding.upper()} text", span, hint) from None
    except (LookupError, ValueError):
        raise Mistake(f"cannot read {name}: `{encoding}` is not an encoding of text", hint=hint) from None


def text_source(name: str, text: str) -> Source:
    """Text with composed accents, plain line ends and no byte-order mark."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return Source(name, unicodedata.normalize("NFC", text))


@dataclass(frozen=True)
class Snapshot:
    """All the files that a `Files` has read.

    `contents` are by key. `mentions` say to which file each name led: (key of the naming file, name, key).
    """

    contents: tuple[tuple[str, bytes], ...] = field(repr=False)
    mentions: tuple[tuple[str, str, str], ...]


class Files:
    """The reader of a simulation's files: from disk or, given a snapshot, from that alone.

    `unsaved` are an editor's or a notebook's texts, by resolved path. They hide whatever the disk has there.
    """

    def __init__(self, snapshot: Snapshot | None = None, unsaved: Mapping[Path, str] | None = None) -> None:
        self._sealed, self._unsaved = snapshot is not None, unsaved or {}
        contents = snapshot.contents if snapshot else ()
        self._by_key = {key: File(key, key, data, is_saved=True) for key, data in contents}
        self._mentions = {(by, name): key for by, name, key in snapshot.mentions} if snapshot else {}

    def snapshot(self) -> Snapshot:
        contents = tuple((key, file.data) for key, file in self._by_key.items())
        return Snapshot(contents, tuple((by, name, key) for (by, name), key in self._mentions.items()))

    def paths(self) -> list[Path]:
        """Returns the paths of the files that were read from disk."""
        return [file.path for file in self._by_key.values() if file.path]

    def __getitem__(self, key: str) -> File:
        return self._by_key[key]

    def is_vetted(self, file: File) -> bool:
        """Whether it has passed a full check before: it is bundled, or among the sources of a run."""
        bundled = resources.bundled("corpora").get(file.path.name) if file.path else None
        if bundled is None or bundled.resolve() != file.path:
            return self._sealed
        return file.path not in self._unsaved or bundled.read_bytes() == file.data

    def typed(self, name: str, text: str) -> File:
        """A file that exists only as text; what it names is relative to the working folder."""
        return self._keep(name, text.encode(errors="replace"), None)

    def open(self, name: str, suffix: str = "", beside: File | None = None, span: Span | None = None) -> File:
        """The file `name` or `name + suffix`, beside the file that names it or else among the bundled."""
        mention = self._mention(name, suffix, beside)
        if mention not in self._mentions:
            if self._sealed:
                raise Mistake(f"`{name}` is not among the sources of this run", span)
            self._mentions[mention] = self._read(self._find(name, suffix, beside, span), suffix, span).key
        return self._by_key[self._mentions[mention]]

    @staticmethod
    def _mention(name: str, suffix: str, beside: File | None) -> tuple[str, str]:
        return beside.key if beside else "", name if name.endswith(suffix) else name + suffix

    def _find(self, name: str, suffix: str, beside: File | None, span: Span | None) -> Path:
        folder = Path(beside.name).parent if beside and beside.path else Path()
        return find_file(name, suffix, folder, self._unsaved, span)

    def _read(self, path: Path, suffix: str, span: Span | None) -> File:
        for file in self._by_key.values():
            if file.path == path.resolve():
                return file
        if (text := self._unsaved.get(path.resolve())) is not None:
            return self._keep(str(path), text.encode(errors="replace"), path.resolve())
        limit = limits.SOURCE_BYTES if suffix in (".conn", ".lang") else limits.DATA_BYTES
        try:
            if path.stat().st_size > limit:
                raise Mistake(f"`{path}` is larger than the limit of {limit // 10**6} MB", span)
            return self._keep(str(path), path.read_bytes(), path.resolve())
        except OSError as error:
            raise Mistake(f"cannot read `{path}`: {error.strerror}", span) from None

    def _keep(self, name: str, data: bytes, path: Path | None) -> File:
        key = Path(name).name
        while key.casefold() in map(str.casefold, self._by_key):
            key = f"{len(self._by_key)}-{key}"
        self._by_key[key] = File(name, key, data, path)
        return self._by_key[key]


def spelt_paths(folder: Path, name: str) -> list[Path]:
    """The paths that a name in a file may mean. macOS writes accents in file names decomposed."""
    written = os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111 (never raises, unlike Path's)
    return [folder / unicodedata.normalize(form, written) for form in ("NFC", "NFD")]


def find_file(
    name: str, suffix: str, folder: Path, unsaved: Container[Path], span: Span | None = None
) -> Path:
    """The path that a name leads to from a folder."""
    for other, what in {".conn": "a model", ".lang": "a grammar"}.items():
        if suffix not in ("", other) and name.endswith(other):
            raise Mistake(f"`{name}` is {what}, but a {suffix} file is needed here", span)
    written = name.replace("\\", "/")
    spellings = [written] if written.endswith(suffix) else [written + suffix, written]
    for spelling in spellings:
        for path in spelt_paths(folder, spelling):
            if os.path.isfile(path):  # noqa: PTH113 (false for any impossible name, unlike Path's)
                return path
            if unsaved and "\0" not in name and Path(os.path.realpath(path)) in unsaved:
                return path
    bundle = resources.bundled("models" if suffix == ".conn" else "corpora")
    if spellings[0] in bundle:
        return bundle[spellings[0]]
    known = [*sorted(path.name for path in folder.glob("*")), *bundle]
    if f"{spellings[0]}.txt" in known:
        hint = f"there is `{spellings[0]}.txt`: an editor has added the `.txt`, so rename the file"
        raise Mistake(f"there is no file `{spellings[0]}`", span, hint)
    choices = [each.removesuffix(suffix) for each in known if each.endswith(suffix or Path(name).suffix)]
    place = f" in {folder}" if folder != Path() else ""
    raise Mistake(f"there is no file `{spellings[0]}`{place}", span, suggest(name, choices))
