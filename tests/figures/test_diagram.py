import random
from itertools import combinations

import numpy as np
import pytest
from matplotlib.path import Path

import connlang
from connlang.base.resources import bundled
from connlang.figures.diagram.layout import BOX_HEIGHT, arrange
from connlang.figures.diagram.pathways import MEANING, SEQUENCING, hidden_layer, pathways
from tests.support import command


def network_of(model):
    return model._study.simulation("base").network


def test_pathways_follow_the_wiring_and_not_the_names():
    text = bundled("models")["dualpath.conn"].read_text(encoding="utf-8")
    text = text.replace("compress", "meaning").replace("croles", "sequence").replace("hidden", "core")
    network = network_of(connlang.loads(text))
    assert pathways(network).layers == {
        **dict.fromkeys(["cconcepts", "sequence", "roles", "concepts"], MEANING),
        **dict.fromkeys(["meaning", "context"], SEQUENCING),
    }
    assert hidden_layer(network.graph) == "core"
    assert not pathways(network_of(connlang.load("prodsrn"))).layers


def test_the_key_tells_each_kind_of_arrow_apart():
    key = connlang.load("dualpath").diagram().legends[0]
    labels = [text.get_text() for text in key.get_texts()]
    assert {"learned link", "bind (the message)", "copy of the last tick", "copy-target link"} < set(labels)
    lines = key.get_lines()
    assert (
        len({(line.get_linewidth(), str(line._unscaled_dash_pattern)) for line in lines}) == len(lines) == 5
    )


@pytest.mark.parametrize("seed", range(12))
def test_no_box_touches_another_and_no_arrow_crosses_one(seed):
    chance = random.Random(seed)
    rows = {f"layer{n}": chance.randrange(5) for n in range(chance.randint(2, 10))}
    widths = {name: chance.uniform(1, 2) for name in rows}
    arrows = [tuple(chance.choices(list(rows), k=2)) for _ in range(len(rows) + 3)]
    layout = arrange(rows, widths, arrows, {})
    for (a, (xa, ya)), (b, (xb, yb)) in combinations(layout.centres.items(), 2):
        assert ya != yb or abs(xa - xb) > (widths[a] + widths[b]) / 2
    for route in layout.routes:
        path = Path(route, [Path.MOVETO] + [Path.CURVE4] * (len(route) - 1))
        points = np.vstack([curve(np.linspace(0, 1, 30)) for curve, _ in path.iter_bezier()])
        for name, centre in layout.centres.items():
            assert (
                not (np.abs(points - centre) < (widths[name] / 2 - 0.01, BOX_HEIGHT / 2 - 0.01)).all(1).any()
            )


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")])
def test_compile_draws_the_diagram(here, suffix, start):
    assert command("compile", "xor", "--diagram", f"net.{suffix}").status == 0
    assert (here / f"net.{suffix}").read_bytes().startswith(start)


def test_an_unknown_format_is_a_mistake(here):
    ending = command("compile", "xor", "--diagram", "net.doc")
    assert ending.status == 2
    assert ".png, .svg or .pdf" in ending.err
    assert not list(here.iterdir())
