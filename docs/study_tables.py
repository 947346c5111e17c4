"""The tables on a study's page. Each function takes the study, and returns Markdown."""

import re
from collections import Counter

import pandas as pd
from study_runs import each_cell, levels_of, number, row_of, with_interval

SUMMARY = [
    "Grade",
    "Subjects",
    "Criteria met, by seed",
    "Sharp controls that fail",
    "Weak control",
    "No control",
]
SPELLINGS = {
    "dual_path": "Dual-path",
    "prod_srn": "Prod-SRN",
    "no_events": "no event semantics",
    "english": "English",
    "japanese": "Japanese",
    "english_no_animacy": "English with no pull",
    "japanese_no_animacy": "Japanese with no pull",
    "subcat": "subcategorization",
    "garden": "garden path",
    "lstm_31": "LSTM, n to 31",
    "gru_31": "GRU, n to 31",
} | {name: name.upper() for name in ("lstm", "gru", "srn", "svo", "sov", "vso", "vos", "ovs", "osv")}


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def in_words(levels):
    return ", ".join(SPELLINGS.get(level, re.sub("[_=]", " ", level)) for level in levels)


def _label(row, name):
    levels = name.split()[1:]
    return f"{row.label}: {in_words(levels)}" if levels else row.label


def _kind_of_control(row):
    """Returns `weak` for an untrained network, or for primes from which nothing is learned."""
    if pd.isna(row.controlled_by):
        return "none"
    is_weak = row.controlled_by == "update=0" or row.controlled_by.endswith("=unprimed")
    return "weak" if is_weak else "sharp"


def summary(study, grade):
    """Returns one row: the subjects, the criteria that each seed meets, and what controls they have."""
    tables = [run.expectations for run in study.runs()]
    run = study.run()
    rows = run.training if len(run.training) else next(iter(run.tests.values()))
    groups = rows.groupby(_group_columns(run), observed=True).subject.nunique()
    sizes = " to ".join(dict.fromkeys(map(str, (groups.min(), groups.max()))))
    verdicts = pd.concat(tables)
    sharp = verdicts[verdicts.apply(_kind_of_control, axis=1) == "sharp"]
    kinds = Counter(tables[0].apply(_kind_of_control, axis=1))
    row = [
        grade,
        f"{sizes} in each of {len(groups)} groups",
        f"{', '.join(str(table.met.sum()) for table in tables)} of {len(tables[0])}",
        f"{sharp.control.eq('fails it').sum()} of {len(sharp)}",
        kinds["weak"],
        kinds["none"],
    ]
    return markdown(SUMMARY, [row])


def _group_columns(run):
    """Returns the columns that tell a run's groups of subjects apart: the variant, and what is swept."""
    columns = list(run.expectations.columns)
    return [name.removeprefix("param.") for name in columns[: columns.index("claim")]]


def criteria(study):
    """Returns a row for each `expect` in each of its cells, with its verdict on each seed."""
    rows, table = [], study.run().expectations
    for _, first in table.iterrows():
        is_by_variant = table[table.label == first.label].variant.nunique() > 1
        cell = in_words(levels_of(first)[0 if is_by_variant else 1 :])
        sentence = f"{first.label} ({cell})" if cell else first.label
        kind = _kind_of_control(first)
        control = kind if kind == "none" else f"`{first.controlled_by}`" + " (weak)" * (kind == "weak")
        verdicts = [_verdict(_same_claim(run.expectations, first)) for run in study.runs()]
        rows.append([f"{sentence}.<br>`{first.claim}`", control, *verdicts])
    return markdown(["Criterion", "Control", *(f"Seed {seed}" for seed in study.seeds)], rows)


def _same_claim(table, other):
    """Returns the row of the same claim and cell. Seeds may have the cells in different orders."""
    rows = (row for _, row in table[table.label == other.label].iterrows())
    [found] = (row for row in rows if levels_of(row) == levels_of(other))
    return found


def _verdict(row):
    if row.met:
        return "met"
    if pd.isna(row.control) or row.control == "fails it":
        return "**not met**"
    return f"**not met**; its control {'meets it' if row.control == 'meets it too' else 'has no value'}"


def results(study, *names):
    """Returns a row for each cell that is named. No cell with a published value may be left out."""
    runs, rows = study.runs(), []
    unshown = set(runs[0].results.dropna(subset="published_as").index)
    for name in each_cell(names):
        first, *others = (row_of(run, name) for run in runs)
        unshown.discard(first.name)
        given = "" if pd.isna(first.published_as) else first.published_as
        rows.append(
            [_label(first, name), given, with_interval(first), *(number(row.value) for row in others)]
        )
    if unshown:
        raise LookupError(
            f"the page leaves out a published value of `{runs[0].results.result[min(unshown)]}`"
        )
    return markdown(["Figure", "Published", *(f"Seed {seed}" for seed in study.seeds)], rows)


def grid(study, corner, result, down, across):
    """Returns a result of two factors, as means over the seeds. `down` and `across` list their levels."""

    def mean(*levels):
        return sum(row_of(run, " ".join([result, *levels])).value for run in study.runs()) / len(study.seeds)

    columns = each_cell([across])
    rows = [
        [in_words(row.split()), *(f"{mean(row, each):z.2f}" for each in columns)] for row in each_cell([down])
    ]
    return markdown([corner, *(in_words(each.split()) for each in columns)], rows)


def other_settings(study, names, *settings):
    """Returns some results on the first seed, as the file stands and under each of some flags."""
    runs = [study.run(), *(study.run(flags=flags) for flags in settings)]
    shown = [" ".join(f"`{each}`" for each in re.findall(r"--set \S+", flags)) for flags in settings]
    rows = [
        [_label(row_of(runs[0], name), name), *(with_interval(row_of(run, name)) for run in runs)]
        for name in each_cell(names)
    ]
    return markdown([f"Seed {study.seeds[0]}", "As the file stands", *shown], rows)


def followup(study, model, result, down, across):
    """Returns a follow-up's result on the first seed, with a factor `down` and one `across`."""
    table = study.run(model=model).results.query("result == @result")
    columns = list(table[across].unique())
    rows = [
        [f"`{level}`", *(with_interval(own[own[across] == each].iloc[0]) for each in columns)]
        for level, own in table.groupby(down, sort=False)
    ]
    return markdown([table.label.iloc[0], *(in_words([each]) for each in columns)], rows)
