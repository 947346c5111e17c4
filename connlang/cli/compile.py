"""`connlang compile`: checks a file, and prints what it holds."""

from __future__ import annotations

import json

import click

import connlang
from connlang.api.common import as_path, path_text
from connlang.api.display import model_text, network_facts
from connlang.api.forms import FORMS
from connlang.base.errors import Mistake, warn
from connlang.cli import arguments
from connlang.cli.arguments import Many, assignments
from connlang.cli.names import names_grammar
from connlang.cli.terminal import tell
from connlang.model.data.corpora import CorpusCache
from connlang.model.includes import BASE
from connlang.runs.own_sources import open_model
from connlang.study.check import check_each_value


@click.command("compile")
@click.argument("model")
@arguments.SETTINGS
@click.option("--variant", metavar="V", default=BASE, help="Which variant to show; all are checked.")
@click.option("--diagram", "picture", metavar="FILE", help="Draw the network: PNG, SVG or PDF.")
@click.option("--json", "as_json", is_flag=True, help="Print for a program to read.")
@click.option(
    "--show", "form", type=click.Choice(list(FORMS)), help="Print a form of the network's arithmetic."
)
def command(
    model: str, settings: Many, variant: str, picture: str | None, as_json: bool, form: str | None
) -> None:
    """Check a model or a grammar, and print what it holds."""
    parameters = assignments(settings, "--set")
    if form and as_json:
        raise Mistake("--show prints for people and --json for programs, so give just one")
    if names_grammar(model):
        if picture or form or variant != BASE:
            raise Mistake(f"`{model}` is a grammar, but --diagram, --show and --variant are for models")
        grammar = connlang.load_grammar(model, **parameters)
        print(json.dumps(grammar.describe(), indent=1, ensure_ascii=False) if as_json else grammar)
        return
    study = check_each_value(*open_model(path_text(model)), parameters, CorpusCache())
    warn(study.warnings)
    simulation = study.simulation(variant)
    facts: dict[str, object] = {
        "name": study.name,
        "variant": simulation.variant,
        "variants": list(study.simulations),
    }
    facts |= network_facts(simulation)
    facts |= {"sweep": study.sweep}
    if picture is not None:
        from connlang.figures.diagram.diagram import diagram
        from connlang.figures.drawing.style import save

        save(diagram(simulation.network, study.title(simulation)), as_path(picture))
        tell(f"Wrote {picture}.")
    if form:
        print(FORMS[form](simulation))
    else:
        print(json.dumps(facts, indent=1, ensure_ascii=False) if as_json else model_text(study, variant))
