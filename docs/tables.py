"""Fills the manual's generated parts from the checkers' signatures, the commands and the public classes.

Run this after changing any of those. A part lies between `<!-- NAME -->` and `<!-- end -->`.
"""

import inspect
import re
from functools import cached_property
from pathlib import Path

import click

import connlang
from connlang import language
from connlang.base import limits
from connlang.cli.main import application
from connlang.procedures.common_columns import OF_ANY_TEST
from connlang.procedures.lesions import SILENCED
from connlang.procedures.records import OF_HEARING
from connlang.procedures.records import RECORDS as RECORDABLE
from connlang.procedures.registry import PROCEDURES
from connlang.semantics.options import REQUIRED
from connlang.study.reference import RECORDS

DOCS = Path(__file__).parent


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def options_table(options):
    def default(option):
        return "required" if option.default == REQUIRED else f"`{option.default}`" if option.default else ""

    rows = [(f"`{each.name}`", each.type.description, default(each), each.doc) for each in options]
    return table(["Option", "Value", "Default", "Meaning"], rows)


def family(title, members):
    """Kinds with the same options share a table, and options that all have are listed once."""
    members = list(members)
    common = [option for option in members[0].options if all(option in each.options for each in members)]
    common = common if len(members) > 1 and len(common) > 2 else []
    by_options = {}
    for signature in members:
        by_options.setdefault(tuple(o for o in signature.options if o not in common), []).append(signature)
    parts = [f"## {title}"]
    for options, alike in by_options.items():
        parts.append("### " + ", ".join(f"`{each.name}`" for each in alike))
        parts.append(alike[0].doc if len(alike) == 1 else "\n".join(f"- `{s.name}`: {s.doc}" for s in alike))
        parts += [options_table(options)] if options else []
    return "\n\n".join(parts + (["### For all of these", options_table(common)] if common else []))


def model_signatures():
    parts = (
        (figures if title == "Figures" else family)(title, [each.signature for each in records])
        for title, records in RECORDS.items()
    )
    return "\n\n".join(parts)


def figures(title, kinds):
    """The kinds of figure share their options, so each option is explained once."""
    options = {each.name: each for kind in kinds for each in kind.options}
    common = [name for name, each in options.items() if all(each in kind.options for kind in kinds)]

    def listed(names):
        return " ".join(f"`{name}`" for name in names)

    rows = [(f"`{k.name}`", listed(o.name for o in k.options if o.name not in common)) for k in kinds]
    kinds_table = table(["Kind", "Its own options"], [*rows, ("all of them", listed(common))])
    opening = "[Figures](figures.md) says what each kind shows. A first `test` or `result` needs no name."
    return "\n\n".join([f"## {title}", opening, kinds_table, options_table(options.values())])


def columns():
    """Each procedure's columns, then those that are recorded, and those that any test may have."""
    groups = {f"`{name}`": each.catalogue for name, each in PROCEDURES.items()}
    groups["Recorded and other columns"] = {
        "as recorded": [each.column for each in RECORDABLE.values()],
        "in any test that they apply to": (*OF_ANY_TEST, SILENCED),
    }
    parts = []
    for title, catalogue in groups.items():
        rows = [
            (heading if each is listed[0] else "", f"`{each.name}`", each.meaning)
            for heading, listed in catalogue.items()
            for each in listed
        ]
        parts += [f"## {title}", table(["When", "Column", "Meaning"], rows)]
    return "\n\n".join(parts)


def gathering():
    """How the cells of a region's tokens become the region's."""
    ways = {
        "sum": "the sum over its tokens; 0 if it is empty",
        "product": "the product over its tokens",
        "all": "whether all its tokens are",
        "any": "whether any token is",
        "mean": "the mean over its tokens",
        "first": "that at its first token",
    }
    listed = [each for part in PROCEDURES["predict"].catalogue.values() for each in part]
    listed += [each.column for each in OF_HEARING]
    kept = {
        e.name: e for e in listed if e.widest != "word" and (e.gathers != "first" or e.widest == "region")
    }
    rows = [
        ("`region`, `position`, `word`", "its name, its number in the sentence, and its text as written"),
        ("`length`, `tokens`", "how many characters and tokens it has"),
    ]
    for way, text in ways.items():
        names = (
            name for name, each in kept.items() if each.gathers == way and name not in ("position", "word")
        )
        rows.append((", ".join(f"`{name}`" for name in names), text))
    return table(["Column", "Of a region"], rows)


def commands():
    parts = []
    for name in application.list_commands(None):
        command = application.get_command(None, name)
        context = click.Context(command)
        records = [each.get_help_record(context) for each in command.params if isinstance(each, click.Option)]
        rows = [(f"`{written}`", meaning) for written, meaning in records]
        usage = " ".join(["connlang", name, *command.collect_usage_pieces(context)[1:]])
        parts += [f"## `{usage}`", inspect.cleandoc(command.help)]
        parts += [table(["Option", "Meaning"], rows)] if rows else []
    return "\n\n".join(parts)


def entry(name, thing):
    if isinstance(thing, property | cached_property):
        call, doc = "", thing.__doc__
    else:
        parameters = [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]
        bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
        call, doc = str(bare), thing.__doc__
    return f"- `{name}{call}`" + (f": {' '.join(doc.split())}" if doc else "")


def python():
    things = {name: getattr(connlang, name) for name in connlang.__all__}
    parts = [
        "## Functions",
        "\n".join(entry(*each) for each in things.items() if inspect.isfunction(each[1])),
    ]
    for name, kind in things.items():
        if inspect.isclass(kind) and not issubclass(kind, Exception):
            public = {key: each for key, each in vars(kind).items() if not key.startswith("_")}
            members = [f"- `{field}`" for field in vars(kind).get("__annotations__", ())]
            members += [
                entry(*each)
                for each in public.items()
                if inspect.isfunction(each[1]) or isinstance(each[1], property | cached_property)
            ]
            parts += [f"## `{name}`", inspect.getdoc(kind), *(["\n".join(members)] if members else [])]
    return "\n\n".join(parts)


def stated_limits():
    lines = re.findall(r"^(\w+) = .*?# (.*)$", inspect.getsource(limits), re.MULTILINE)
    return table(["What", "At most"], [(what, f"{getattr(limits, name):,}") for name, what in lines])


def part(name):
    if name.startswith("signature: "):
        return options_table(language.SIGNATURES[name.removeprefix("signature: ")].options)
    return {
        "model signatures": model_signatures,
        "columns": columns,
        "gathering": gathering,
        "commands": commands,
        "python": python,
        "limits": stated_limits,
    }[name]()


def filled(text):
    def fill(match):
        return f"<!-- {match[1]} -->\n{part(match[1])}\n<!-- end -->"

    return re.sub(r"<!-- (?!end )([\w: ]+) -->\n.*?<!-- end -->", fill, text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
