"""Whatever a file holds, the outcome is a corpus or a message that can be shown."""

import gzip
import io
import os
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connlang.base import limits
from connlang.base.errors import ConnlangError
from tests.corpus.support import read, refusal, workbook
from tests.corpus.test_lens import DUAL_PATH
from tests.corpus.test_tables import CSV, GERMAN, SAVED, TSV
from tests.corpus.test_text import PAIRS

SAMPLES = {
    "s.tsv": TSV,
    "s.csv": CSV,
    "german.csv": GERMAN,
    "r.tsv": SAVED["write.table.tsv"],
    "numbers.csv": "cloze,b\n1.234,2\n-1e3,.5\n",
    "s.txt": "The [owl] hoots.\nふくろう が なく\n",
    "pairs.in": PAIRS,
    "words.ex": DUAL_PATH,
    "srn.ex": "; 3 i:1 t:3 i:3 t:2 [2] i:2 t:4;",
    "patterns.ex": 'defI:-1 max:1;\nname:"a" freq:2 I:(in 1) 0 1 {in .5} 3-4 T:1 -;\n[0 actT:2] t:*;',
    "s.cha": "@Begin\n*MOT:\t<a owl> [/] owl@c (be)cause\n\thoots [: x] +... \x151_2\x15\n%mor:\tn|owl .\n",
    "s.tsv.gz": SAVED["items.TSV.gz"],
    "s.xlsx": SAVED["framed.xlsx"],
}
PIECES = [
    *"\t\n\r ,;:=\"'[]{}()<>#*-+.@%&/01é²٣\0\x15\x85\u2028",
    "99999",
    "9" * 5000,
    "1e999",
    "nan",
    "sentence",
    "I:",
    "t:",
]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 999),
        st.integers(0, 6),
        st.sampled_from(["", "", *PIECES]).map(str.encode) | st.binary(max_size=2),
    ),
    min_size=1,
    max_size=4,
)


def edited(data, edits):
    for place, length, piece in edits:
        start = place * len(data) // 1000
        data = data[:start] + piece + data[start + length :]
    return data


def assert_read_or_refused(name, data, expected=()):
    try:
        corpus = read(name, data, expected)
    except ConnlangError as error:
        assert "error: " in str(error)
    else:
        assert corpus.items
        assert all(item.span.excerpt() for item in corpus.items)
        assert all("warning: " in str(warning) for warning in corpus.warnings)


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=120)
@given(edits=EDITS, numeric=st.booleans())
@pytest.mark.slow
def test_edited_files(name, edits, numeric):
    sample = SAMPLES[name]
    data = edited(sample.encode() if isinstance(sample, str) else sample, edits)
    assert_read_or_refused(name, data, ["cloze"] if numeric and "sv" in name else [])


def with_sheet(change):
    repacked = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(SAVED["book.xlsx"])) as old,
        zipfile.ZipFile(repacked, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if "sheet1" in member else old.read(member))
    return repacked.getvalue()


@settings(max_examples=80)
@given(edits=EDITS)
def test_edited_sheets(edits):
    assert_read_or_refused("s.xlsx", with_sheet(lambda xml: edited(xml, edits)), ["cloze"])


@pytest.mark.parametrize(
    ("limit", "name", "content", "said"),
    [
        ("DATA_BYTES", "s.txt.gz", gzip.compress(b"a" * 101), "unzips to more than the limit"),
        ("DATA_BYTES", "s.xlsx", SAVED["book.xlsx"], "unzips to more than the limit"),
        ("DATA_LINES", "s.txt", "\r" * 101, "more lines than the limit"),
        ("LINE_CHARACTERS", "s.txt", "a\n" + "a" * 101, "s.txt:2:1: error: this line is longer"),
        ("SENTENCE_WORDS", "s.txt", "a " * 101, "this sentence has 101 words"),
        ("SENTENCE_WORDS", "s.ex", "; 101 t:1;", "from 1 to 100 events"),
        ("CORPUS_ITEMS", "s.txt", "a\n" * 101, "more items than the limit"),
        ("TABLE_CELLS", "s.csv", "sentence,b\n" + "a,b\n" * 51, "more cells than the limit"),
        ("TABLE_CELLS", "s.xlsx", workbook(s=[["sentence", "b"]] * 51), "more cells than the limit"),
        ("TABLE_CELLS", "s.ex", "i:100;", "more values than the limit"),
    ],
    ids=lambda value: value[:16] if isinstance(value, str) else "",
)
def test_limits(monkeypatch, limit, name, content, said):
    monkeypatch.setattr(limits, limit, 100)
    assert said in refusal(name, content)


def test_a_fault_on_every_line_is_not_shown_for_every_line():
    said = refusal("s.txt", "[a] [b]\n" * 5000)
    assert said.count("error:") == 21
    assert "s.txt:21:1: error: more mistakes follow" in said


CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (1_500_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60,) * 2)
from connlang.corpus.reading import ReadOptions, read_corpus
from connlang.base.errors import Mistake
from connlang.base.files import Files
for name in sys.argv[1:]:
    try:
        read_corpus(Files().open(name), ReadOptions())
    except Mistake as mistake:
        print(mistake.diagnostics[0].message)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the caps on memory and time are Linux's")
def test_small_files_that_stand_for_huge_ones_are_refused_under_a_cap(tmp_path):
    files = {
        "bomb.txt.gz": gzip.compress(b"\n" * 10**7) * 1000,
        "far.xlsx": with_sheet(lambda xml: xml.replace(b'<row r="3"', b'<row r="999999999"')),
        "many.tsv.gz": gzip.compress(b"sentence\n" + b"a\n" * 6_000_000),
        "wide.ex": b"i:0-199999;" * 1000,
        "long.ex": b";" + b"1000;" * 100_000,
        "ragged.csv": b"sentence," + ",".join(map(str, range(10_000))).encode() + b"\na" * 10_000,
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    command = [sys.executable, "-c", CAPPED, *files]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=one_thread, capture_output=True, text=True, check=True)
    assert ["limit" in line for line in done.stdout.splitlines()] == [True] * len(files)
