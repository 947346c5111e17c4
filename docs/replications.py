"""Fills in the tables and pictures of the studies' pages from real runs, and then the overview of them all.

    python docs/replications.py                    every study, which takes about two hours on two cores
    python docs/replications.py fitz2019           some studies
    python docs/replications.py --reuse fitz2019   with the runs that are kept in runs/replications

A page, docs/studies/NAME.md, is written by hand but for its blocks. A block begins with a comment that
calls `figure` or a function of study_tables.py, such as `<!-- criteria() -->`, and ends with `<!-- end -->`.
"""

import argparse
import ast
import re
from collections import Counter

import study_tables
from study_runs import DOCS, Study

from connlang.base import resources

PAGES = DOCS / "studies"
GRADES = ("replication", "pattern", "reconstruction")
BLOCK = re.compile(r"^<!-- (\w+\(.*?\)) -->\n(.*?)^<!-- end -->$", re.MULTILINE | re.DOTALL)
TABLES = ("summary", "criteria", "results", "grid", "other_settings", "followup")


def figure(study, name, model=None):
    """Returns a figure that the study, or a follow-up of it, declares."""
    picture, stem = study.run(model=model).plot(name), f"{model}-{name}" if model else study.name
    (DOCS / "pictures" / f"{stem}.png").write_bytes(picture.encoded("png", dpi=110))
    return f"![{picture.get_label()}](../pictures/{stem}.png)"


FUNCTIONS = {"figure": figure} | {name: getattr(study_tables, name) for name in TABLES}


def blocks_of(name):
    """Returns the call and the content of each block on a study's page."""
    return dict(BLOCK.findall((PAGES / f"{name}.md").read_text(encoding="utf-8")))


def rendered(study, call):
    """Returns what a block's call gives."""
    parsed = ast.parse(call, mode="eval").body
    options = {each.arg: ast.literal_eval(each.value) for each in parsed.keywords}
    return FUNCTIONS[parsed.func.id](study, *map(ast.literal_eval, parsed.args), **options)


def cells_of(table):
    """Returns the rows of a Markdown table, below its header."""
    return [line[2:-2].split(" | ") for line in table.strip().splitlines()[2:]]


def summaries():
    """Returns the row that opens each study's page, by grade."""
    rows = {
        page.stem: cells_of(table)[0]
        for page in sorted(PAGES.glob("*.md"))
        for call, table in blocks_of(page.stem).items()
        if call.startswith("summary(") and table
    }
    return dict(sorted(rows.items(), key=lambda each: GRADES.index(each[1][0])))


def overview():
    rows = []
    for name, (grade, _, *counts) in summaries().items():
        claim, finding = resources.opening(resources.bundled("models")[f"{name}.conn"])
        rows.append(
            [f"[`{name}`](studies/{name}.md)", f"{claim} **{finding}**" if finding else claim, grade, *counts]
        )
    return study_tables.markdown(["Study", "Claim", "Grade", *study_tables.SUMMARY[2:]], rows)


def grade_count():
    rows = summaries().values()
    counts = Counter(grade for grade, *_ in rows)
    parts = [f"{counts[grade]} {grade}{'s' * (counts[grade] != 1)}" for grade in GRADES]
    whole = sum(len(set(re.findall(r"\d+", met))) == 1 for _, _, met, *_ in rows)
    outcome = f"Of the {len(rows)}, {whole} meet every criterion on each of three new seeds"
    return f"{parts[0]}, {parts[1]} and {parts[2]}. {outcome}"


def with_overviews(text):
    """Returns the README's text, or that of replications.md, with what it says of all studies filled in."""
    for name, content in (("grades", grade_count()), ("overview", f"\n{overview()}\n")):
        before, start, rest = text.partition(f"<!-- {name} -->")
        if start:
            text = before + start + content + rest[rest.index(f"<!-- /{name} -->") :]
    return text


def with_blocks(text, study):
    return BLOCK.sub(lambda block: f"<!-- {block[1]} -->\n{rendered(study, block[1])}\n<!-- end -->", text)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("studies", nargs="*")
    parser.add_argument("--reuse", action="store_true")
    given = parser.parse_args()
    for name in given.studies or sorted(page.stem for page in PAGES.glob("*.md")):
        page = PAGES / f"{name}.md"
        text = with_blocks(page.read_text(encoding="utf-8"), Study(name, reuse=given.reuse))
        page.write_text(text, encoding="utf-8")
    for page in (DOCS / "replications.md", DOCS.parent / "README.md"):
        page.write_text(with_overviews(page.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    main()
