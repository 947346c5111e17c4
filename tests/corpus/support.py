import io

import openpyxl
import pytest

from connlang.base.errors import Mistake
from connlang.base.files import File
from connlang.corpus.reading import ReadOptions, read_corpus


def file(name, content):
    return File(name, name, content.encode() if isinstance(content, str) else content)


def read(name, content, expected=(), **options):
    return read_corpus(file(name, content), ReadOptions(**options), expected)


def sentences(corpus):
    return [" ".join(item.words) for item in corpus.items]


def refusal(name, content, expected=(), **options):
    with pytest.raises(Mistake) as raised:
        read(name, content, expected, **options)
    return str(raised.value)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()
