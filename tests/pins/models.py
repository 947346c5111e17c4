"""What each variant of each bundled model computes in the first few updates of each of its stages."""

import re
from functools import partial

import numpy as np

import connlang
from connlang.model.settings import same_setting
from tests.pins.grammars import digest
from tests.pins.stored import FOLDER, ROOT

FILES = {path.stem: path for path in [*sorted(ROOT.glob("models/*.conn")), FOLDER / "unstated.conn"]}

UPDATES = 12  # of each stage
WORD_UPDATES = 30  # where each word is an update, so that the stage spans several sentences
FIRST_LOSSES = 3

_LENGTH = re.compile(r"(\btrain\s*\([^()]*?)\b(?:updates|epochs)\s*=[^,()]+")
_CHECKPOINTS = re.compile(r"\bat\s*=\s*(\[[^\]]*\]|\w+)")


def names():
    return list(FILES)


def shortened(text):
    """The model with a few updates in each stage, and that number. All else in a stage stays as it is."""
    text = re.sub(r"#.*", "", text)
    updates = WORD_UPDATES if re.search(r"batch\s*=\s*word", text) else UPDATES
    text, stages = _LENGTH.subn(rf"\1updates={updates}", text)
    assert stages == len(re.findall(r"\btrain\s*\(", text)), "a stage's length was not found"
    text = re.sub(r"pretrained\([^()]*\)", "ngram(2)", text)  # which has no part in training
    return _CHECKPOINTS.sub("at=end", text), updates


def measure(name):
    text, updates = shortened(FILES[name].read_text(encoding="utf-8"))
    model = connlang.loads(text)
    run = model.train(subjects=1, seed=1, backend="numpy", dtype="float64", jobs=1)
    found = {}
    for variant, picked, rows_of in groups(run):
        log = rows_of(run.training)
        last = log["update"].max()
        for stage, start in enumerate(range(0, last, updates), 1):
            rows = log[log["update"].between(start + 1, start + updates)].dropna(subset="loss")
            for layer, losses in rows.groupby("layer", observed=True).loss:
                found[f"{variant}: stage {stage}: losses of {layer}"] = rounded(losses[:FIRST_LOSSES])
            weights = run.network(**picked, update=start + updates).weights
            found[f"{variant}: stage {stage}: weights"] = rounded([checksum(weights)])
        for test, table in run.tests.items():
            rows = rows_of(table[table["update"] == last])
            if len(rows):
                found[f"{variant}: test {test}"] = outcome(rows)
    return found


def groups(run):
    """Yields each variant under each combination of swept values.

    Each has its name, the arguments that pick its network, and a function that picks its rows of a table.
    """
    for group in run._saved.manifest.groups:
        picked = {"variant": group.variant, "swept": group.swept}
        yield group.label, picked, partial(_rows_of, group)


def _rows_of(group, table):
    rows = table[table.variant == group.variant]
    for name, value in group.swept.items():
        cells = rows[f"param.{name}" if f"param.{name}" in rows else name].astype(str).str.lower()
        rows = rows[cells.map(partial(same_setting, value.lower())).astype(bool)]
    return rows


def checksum(weights):
    """Σ w_i cos(i) over all weights. Unlike a plain sum, it shows a softmax's steps, which add up to 0."""
    flat = np.concatenate([weights[name].ravel() for name in sorted(weights)])
    return flat @ np.cos(np.arange(len(flat)))


def outcome(rows):
    """What the network did in a test, apart from how that is scored."""
    if "produced" in rows:
        return digest(f"{row.message}\t{row.produced}" for row in rows.fillna({"produced": ""}).itertuples())
    if "decoded" in rows:
        return digest(rows.decoded.fillna("").astype(str))
    values = rows.filter(regex=r"^(loss$|error\(|activation\(|change\()").dropna(axis="columns", how="all")
    if values.columns.empty:  # a hand-wired network has no loss
        return digest(rows.response.astype(str))
    values = values.fillna(dict.fromkeys(values.filter(like="change("), 0))  # empty at the first word
    return rounded([checksum({name: column.to_numpy(float) for name, column in values.items()})])


def rounded(numbers):
    return [float(f"{number:.11g}") for number in numbers]
