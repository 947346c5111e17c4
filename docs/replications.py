"""Writes replications.md, its pictures and the README's count of grades, from real runs of the studies.

    python docs/replications.py            every study, which takes about two hours on two cores
    python docs/replications.py fitz2019   some studies; the page keeps what it says of the others

The words are in replications.jinja. The runs are kept in runs/replications, and one whose training is
unchanged is not trained again.
"""

import re
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd
from matplotlib.patches import Patch

import connlang
from connlang.figures.drawing import style

DOCS = Path(__file__).parent
PAGE = DOCS / "replications.md"
RUNS = DOCS.parent / "runs" / "replications"
SEEDS = (101, 102, 103)  # no setting, item or criterion may be chosen by looking at these


@cache
def trained(study, seed=SEEDS[0], flags=""):
    folder = RUNS / re.sub(r"[^\w.]+", "-", f"{study} {seed} {flags}".strip())
    arguments = ["train", study, f"--seed={seed}", f"--out={folder}", *flags.split()]
    command = [sys.executable, "-m", "connlang", *arguments]
    tries = (subprocess.run([*command, flag], capture_output=True) for flag in ("--resume", "--extend"))
    if not folder.exists() or all(each.returncode > 1 for each in tries):
        print("connlang", *arguments, flush=True)
        ending = subprocess.run([*command, "--overwrite"], stdout=subprocess.DEVNULL)
        if ending.returncode > 1 or not (folder / "results.csv").exists():
            sys.exit(ending.returncode)
    return connlang.open_run(folder)


def runs_of(study):
    return [trained(study, seed) for seed in SEEDS]


def row_of(run, name):
    """A result is named `NAME` or `VARIANT.NAME`; the first is the plain model's, if that has it."""
    variant, _, result = name.rpartition(".")
    rows = run.results[run.results.result == result]
    return rows[rows.variant == variant].iloc[0] if variant else rows.iloc[0]


def number(value):
    if pd.isna(value):
        return "none"
    return format(
        value,
        "z,.0f"
        if abs(value) >= 200
        else "z.1f"
        if abs(value) >= 3
        else "z.2f"
        if abs(value) >= 0.2
        else "z.3f",
    )


def with_interval(row):
    return number(row.value) + ("" if pd.isna(row.low) else f" [{number(row.low)}, {number(row.high)}]")


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def label(row, name):
    variant = name.rpartition(".")[0]
    is_borrowed = variant and not row.label.casefold().startswith(variant.partition("_")[0])
    return f"{variant.capitalize()}: {row.label[0].lower()}{row.label[1:]}" if is_borrowed else row.label


def results(study, also=()):
    """Each result where it is written, and those of variants that `also` names."""
    runs = runs_of(study)
    own = runs[0].results[~runs[0].results.result.duplicated() | runs[0].results.published_as.notna()]
    names = [
        row.result if own.result.eq(row.result).sum() == 1 else f"{row.variant}.{row.result}"
        for row in own.itertuples()
    ]
    rows = []
    for name in (*names, *also):
        first, *others = (row_of(run, name) for run in runs)
        given = "" if pd.isna(first.published_as) else first.published_as
        rows.append(
            [label(first, name), given, with_interval(first), *(number(each.value) for each in others)]
        )
    return markdown(["Figure", "Published", *(f"Seed {seed}" for seed in SEEDS)], rows)


def subjects(study, name):
    """How many subjects a result rests on, by seed."""
    return ", ".join(f"{row_of(run, name).subjects:.0f}" for run in runs_of(study))


def criteria(study):
    tables, rows = [run.expectations for run in runs_of(study)], []
    for index, row in tables[0].iterrows():
        met, failed = (sum(test(table.loc[index]) for table in tables) for test in (_is_met, _control_fails))
        claim = f"`{row.claim}`" + f" ({row.variant})" * (row.variant != "base")
        rows.append(
            [
                claim,
                f"{met} of 3" if met == 3 else f"**{met} of 3**",
                ""
                if pd.isna(row.control)
                else f"{failed} of 3" + " (it has no value)" * ("no value" in row.control),
            ]
        )
    return markdown(["Criterion", "Seeds that meet it", "Seeds whose control fails it"], rows)


def _is_met(row):
    return bool(row.met)


def _control_fails(row):
    return row.control == "fails it"


def other_settings(study, names, *settings):
    """Some results on the first seed, as the file stands and under each of some `--set` flags."""
    runs = [trained(study), *(trained(study, flags=flags) for flags in settings)]
    shown = [" ".join(f"`{each}`" for each in re.findall(r"--set \S+", flags)) for flags in settings]
    rows = [
        [label(row_of(runs[0], name), name), *(with_interval(row_of(run, name)) for run in runs)]
        for name in names
    ]
    checked = [run.expectations[run.expectations.status != "not checked"] for run in runs]
    rows.append(
        ["Criteria met, of those that were run", *(f"{each.met.sum()} of {len(each)}" for each in checked)]
    )
    return markdown([f"Seed {SEEDS[0]}", "As the file stands", *shown], rows)


def bars(study, unit, series, groups, same_scale=True):
    """Our values, beside any published ones. `groups` has a result for each of the `series`."""
    run, width = trained(study), 0.8 / len(series)
    tables = [
        pd.DataFrame([row_of(run, name) for name in names]) for names in zip(*groups.values(), strict=True)
    ]
    columns = {"Published": "published"} if any(rows.published.notna().any() for rows in tables) else {}
    columns["Ours"] = "value"
    with style.styled():
        note = f"Ours are from seed {SEEDS[0]}, with 95% intervals over subjects."
        size = (max(3.2, 0.8 * len(groups)), 2.5)
        picture, panels = style.panels(len(columns), study, note, size, keys=len(series))
        if same_scale and len(panels) > 1:
            panels[1].sharey(panels[0])
        for order, rows in enumerate(tables):
            places, colour = np.arange(len(groups)) + (order + 0.5) * width - 0.4, style.look(order)["color"]
            for axes, column in zip(panels, columns.values(), strict=True):
                axes.bar(places, rows[column].astype(float), width * 0.9, color=colour)
            panels[-1].vlines(
                places, rows.low.astype(float), rows.high.astype(float), style.INK, linewidth=0.8
            )
        for axes, title in zip(panels, columns, strict=True):
            style.name_ticks(axes, list(groups), max(2.6, 0.7 * len(groups)))
            axes.set(title=title, ylabel=unit)
        if len(series) > 1:
            style.legend(
                picture, {name: Patch(color=style.look(n)["color"]) for n, name in enumerate(series)}
            )
        return saved(picture, study, f"{study}: {unit}")


def plot(study, kind, **options):
    picture = trained(study).plot(kind, **options)
    return saved(picture, study, picture.get_label())


def saved(picture, study, description):
    (DOCS / "pictures" / f"{study}.png").write_bytes(picture.encoded("png", dpi=110))
    return f"![{description}](pictures/{study}.png)"


def summary(study):
    """The cells of a study's row in the first table: criteria met by seed, and controls that fail."""
    tables = [run.expectations for run in runs_of(study)]
    controls = pd.concat(tables).control.dropna()
    met = f"{', '.join(str(table.met.sum()) for table in tables)} of {len(tables[0])}"
    return met, f"{controls.eq('fails it').sum()} of {len(controls)}"


def overview(studies, summaries):
    rows = [
        [f"[`{study}`](#{study})", claim, grade, *summaries[study]]
        for study, (grade, claim) in studies.items()
        if study in summaries
    ]
    table = markdown(["Study", "Claim", "Grade", "Criteria met, by seed", "Controls that fail"], rows)
    absent = ", ".join(
        f"`{study}` ({grade})" for study, (grade, _) in studies.items() if study not in summaries
    )
    if not absent:
        return table
    return f"{table}\n\nThis page has no figures for {absent}. Each prints its own when it is run."


def grade_count(studies, summaries):
    counts = Counter(grade for grade, _ in studies.values())
    parts = [
        f"{counts[grade]} {grade}{'s' * (counts[grade] != 1)}"
        for grade in ("replication", "pattern", "reconstruction")
    ]
    whole = sum(len(set(re.findall(r"\d+", met))) == 1 for met, _ in summaries.values())
    outcome = f"Of the {len(summaries)} reported on three new seeds, {whole} meet every criterion on each"
    return f"{parts[0]}, {parts[1]} and {parts[2]}. {outcome}"


def split(page):
    """The text before the first study, and each study's section."""
    opening, *sections = re.split(r"^(?=## )", page, flags=re.MULTILINE)
    return opening, {section.split()[1]: section for section in sections}


def main(named):
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
    helpers = (overview, results, subjects, criteria, other_settings, bars, plot)
    environment.globals |= {each.__name__: each for each in helpers} | {"seeds": SEEDS}
    opening, templates = split((DOCS / "replications.jinja").read_text(encoding="utf-8"))
    old_opening, sections = split(PAGE.read_text(encoding="utf-8"))
    rows = re.findall(r"^\| \[`(\w+)`.* \| (.*) \| (.*) \|$", old_opening, flags=re.MULTILINE)
    summaries = {study: cells for study, *cells in rows if study in templates}
    for study in named or templates:
        sections[study] = environment.from_string(templates[study]).render()
        summaries[study] = summary(study)
    top = environment.from_string(opening).make_module({"summaries": summaries})
    body = "".join(sections[study].rstrip() + "\n\n" for study in templates if study in summaries)
    PAGE.write_text((str(top) + body).strip() + "\n", encoding="utf-8")
    readme = DOCS.parent / "README.md"
    counted = f"<!-- grades -->{grade_count(top.studies, summaries)}<!-- /grades -->"
    readme.write_text(
        re.sub(r"<!-- grades -->.*?<!-- /grades -->", counted, readme.read_text(encoding="utf-8")),
        encoding="utf-8",
    )


if __name__ == "__main__":
    main(sys.argv[1:])
