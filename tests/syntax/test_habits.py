import pytest

import connlang
from connlang.base.errors import Mistake


@pytest.mark.parametrize(
    ("rule", "advice"),
    [
        ('"a" [0.7] | "b" [0.3]', "(0.7)"),
        ("'a'[ .25 ]", "(0.25)"),
        ('"a" [1]', "(1.0)"),
        ('"a" [5e-2]', "(0.05)"),
    ],
)
def test_a_probability_as_nltk_writes_it(tmp_path, rule, advice):
    (tmp_path / "g.lang").write_text(f"Sentence -> {rule}\n", encoding="utf-8")
    with pytest.raises(Mistake) as raised:
        connlang.generate(tmp_path / "g.lang")
    assert f"round brackets, after a space: {advice}" in str(raised.value)
