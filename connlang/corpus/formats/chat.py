"""CHILDES transcripts in the CHAT format. pylangacq knows which marks on a line are not words."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from connlang.base.errors import Diagnostic, Mistake, Source, Span, counted, suggest
from connlang.corpus.formats.decoding import filled_lines, read_each
from connlang.corpus.formats.reader import ReadRequest
from connlang.corpus.items import Corpus, Item
from connlang.corpus.notation import END_MARKS

_MAIN_TIER = re.compile(r"\*([^\s:]+):(.*)")
_TERMINATOR = re.compile(r"\+\S*[.?!]")  # +... trails off, +/? is an interrupted question
_NOT_SPOKEN = re.compile(r"[\[\],;‡„:ː^ˈˌ]|(?<=.)(\$.*|#$|&=)")  # commas, length, stress, run$v, ha#
_UNTRANSCRIBED = re.compile(r"\b(xxx|yyy|www)\b", re.IGNORECASE)
# pylangacq leaves these in a word, and takes `°xxx°` or `⌈&-um` for a word because of them.
_MARKS = re.compile(
    r"""
      ↫[^↫\s]*↫                               # a stuttered start: ↫s-s↫segment
    | [⌈⌉⌊⌋][2-9]?                            # an overlap, with its number
    | \x02[\x01-\x04]                         # underlining and italics
    | [\u2190-\u27ff\u2900-\u2aff°§⁎⁇⁑〔〕]   # arrows and other signs of pitch, pace and voice
    | (?<=[A-Za-z])[ΫἩ] | [ΫἩ](?=[A-Za-z])    # a yawn or a laugh, unless the word is Greek
    """,
    re.VERBOSE,
)
_ATTACHED_COMMA = re.compile(r"[,;](?=\s|$)")
# An end mark that touches the last word. Only codes in brackets and time marks follow it.
_ATTACHED_END = re.compile(
    r"""(?<=[\w)>\]:'])(\+[/"]{0,2})?(\+?[.?!]{1,3})(?=(?:\s|\[[^\[\]]*+\]|\x15[^\x15]*+\x15)*+$)"""
)


class _Utterance(NamedTuple):
    """One speaker's line of a transcript."""

    speaker: str
    text: str
    span: Span


def read_chat(source: Source, reading: ReadRequest) -> Corpus:
    utterances = _main_tiers(source)
    if (speakers := reading.options.speakers) is not None:
        utterances = _chosen(utterances, speakers, source.name, reading.options.span_of("speakers"))
    sound = [each for each in utterances if _is_balanced(each.text)]
    spoken = list(zip(sound, _words(sound, source.name), strict=True))
    tokeniser = reading.choice.for_words(sentence for _, sentence in spoken)
    by_spaces = replace(tokeniser, prose=False)  # the transcriber has parted the punctuation

    def read(entry: tuple[_Utterance, str]) -> Item:
        (speaker, _, span), sentence = entry
        words = by_spaces.sentence(sentence, span)[0]
        return Item(words, columns={"speaker": speaker}, span=span, text=sentence)

    notes = {
        "skipped for a bracket that does not close": [u for u in utterances if not _is_balanced(u.text)],
        "skipped for having no words": [u for u, sentence in spoken if not sentence],
        "read without the untranscribed part (xxx, yyy or www)": [
            u for u, sentence in spoken if sentence and _has_untranscribed(u.text)
        ],
    }
    items = tuple(read_each((entry for entry in spoken if entry[1]), read))
    corpus = Corpus(items, ("speaker",), tokeniser=tokeniser)
    for what, met in notes.items():
        if met:
            message = f"{counted(len(met), 'utterance')} of {len(utterances):,} {what}"
            corpus = corpus.with_warning(message, met[0].span)
    return corpus


def _main_tiers(source: Source) -> list[_Utterance]:
    """The speakers' lines alone, so that a faulty %mor tier costs nothing and each keeps its place."""
    tiers: list[tuple[list[str], Span]] = []
    for line, span in filled_lines(source):
        if tiers and line[0].isspace() and not _MAIN_TIER.match(line.lstrip()):
            tiers[-1][0].append(line)
        else:
            tiers.append(([line.lstrip()], span))

    def read(tier: tuple[list[str], Span]) -> _Utterance:
        if not (match := _MAIN_TIER.match(" ".join(tier[0]))):
            hint = "a line starts with *SPEAKER:, % or @, or with a tab if it continues the last"
            raise Mistake("this is not a line of a CHAT transcript", tier[1], hint)
        return _Utterance(match[1].upper(), " ".join(match[2].split()), tier[1])

    return read_each((tier for tier in tiers if tier[0][0][0] not in "%@"), read)


def _chosen(
    utterances: list[_Utterance], speakers: Sequence[str], name: str, asked: Span | None
) -> list[_Utterance]:
    present = dict.fromkeys(each.speaker for each in utterances)
    wanted = dict.fromkeys(speaker.strip(" *:").upper() for speaker in speakers)
    if absent := [speaker for speaker in wanted if speaker not in present]:
        found = [
            Diagnostic(f"`{who}` says nothing in `{name}`", asked, suggest(who, present)) for who in absent
        ]
        raise Mistake.of(found)
    return [each for each in utterances if each.speaker in wanted]


def _is_balanced(text: str) -> bool:
    unmarked = re.sub(r"\[[^\[\]]*\]|\+<", "", text)  # [<], [>] and +< mark overlaps
    return "[" not in unmarked and "]" not in unmarked and unmarked.count("<") == unmarked.count(">")


def _unmarked(text: str) -> str:
    """The line without the marks of how it was said, and with its punctuation apart from its words."""
    text = _ATTACHED_COMMA.sub(" ,", _MARKS.sub("", text))
    return _ATTACHED_END.sub(r" \g<0>", text)


def _has_untranscribed(text: str) -> bool:
    return bool(_UNTRANSCRIBED.search(_MARKS.sub("", text)))


def _words(utterances: Sequence[_Utterance], name: str) -> list[str]:
    try:
        from pylangacq import CHAT
    except ImportError:
        message = f"`{name}` is a CHAT transcript, and reading one needs pylangacq 0.23 or later"
        raise Mistake(message, hint='install it with: pip install "pylangacq>=0.23"') from None
    transcript = "".join(f"*SPK:\t{_unmarked(each.text)}\n" for each in utterances)
    parsed = CHAT.from_strs([transcript], parallel=False, strict=False).utterances()
    return [_sentence([token.word for token in each.tokens or ()]) for each in parsed]


def _sentence(tokens: Sequence[str]) -> str:
    """The words and one end mark, or nothing if there are no words."""
    marks = [token[-1] for token in tokens if token in END_MARKS or _TERMINATOR.fullmatch(token)]
    cleaned = (_NOT_SPOKEN.sub("", token) for token in tokens)
    words = [word for word in cleaned if any(map(str.isalnum, word)) and not _UNTRANSCRIBED.fullmatch(word)]
    return " ".join([*words, marks[-1] if marks else "."]) if words else ""
