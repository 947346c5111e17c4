"""Defaults, drawn items and trained weights are what they were. docs/testing.md says how to renew a pin."""

import re
from dataclasses import replace
from typing import get_args

import pytest

from connlang.executors import executor_for, same_bits_warning
from connlang.executors.native import Processor
from connlang.executors.native.batch_kernel import BatchKernel
from connlang.ir.optimisers import Method
from connlang.model.network.layer_kinds import LAYER_KINDS
from connlang.semantics.options import Options
from connlang.study.reference import RECORDS
from tests.pins import bits, defaults, grammars, models, stored, studies
from tests.pins.renew import KINDS
from tests.support import slow

pytestmark = pytest.mark.filterwarnings("ignore::connlang.ConnlangWarning")


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_without_a_pin_and_nothing_pinned_is_gone(kind):
    assert set(KINDS[kind].names()) == set(stored.read(kind)), stored.how_to_renew(kind)


@pytest.mark.parametrize("name", stored.read("defaults"))
def test_a_signature_keeps_its_defaults(name):
    pinned, found = stored.read("defaults")[name], defaults.measure(name)
    kept = {option: found.get(option, "no such option") for option in pinned}
    assert kept == pinned, "files that leave these options out would change their meaning"


def subclasses(base):
    return {found for each in base.__subclasses__() for found in (each, *subclasses(each))}


def test_no_signature_is_overlooked():
    packages = ("model", "tables", "baselines", "procedures", "claims", "study")
    prefixes = tuple(f"connlang.{name}." for name in packages)
    records = {each for each in subclasses(Options) if each.__module__.startswith(prefixes)}
    named = {each for each in records if each.signature.name}
    listed = list(defaults.SIGNATURES.values())
    missing = [each.__name__ for each in named if each.signature not in listed]
    assert not missing, "add these to `FAMILIES` in tests/pins/defaults.py"
    assert named == {each for group in RECORDS.values() for each in group}, "see connlang/study/reference.py"


def test_new_options_are_pinned():
    pinned = stored.read("defaults")
    new = [
        (name, option) for name in pinned for option in defaults.measure(name) if option not in pinned[name]
    ]
    assert not new, "pin the new options' defaults with `python -m tests.pins.renew defaults`"


@pytest.mark.parametrize(
    "name", [slow(name) if name in studies.names() else name for name in stored.read("grammars")]
)
def test_a_grammar_draws_the_same_items(name):
    assert grammars.measure(name) == stored.read("grammars")[name], stored.how_to_renew("grammars", name)


def within(tolerance, pins):
    """Returns the pins with each list of numbers made approximate."""
    return {
        key: value if isinstance(value, str) else pytest.approx(value, rel=tolerance, abs=tolerance)
        for key, value in pins.items()
    }


LARGER_MODELS = ("agreement", "bilingual", "optimisers", "overfitting", "typology")


@pytest.mark.parametrize(
    "name", [slow(name) if name in LARGER_MODELS else name for name in stored.read("models")]
)
def test_a_model_learns_the_same(name):
    expected = within(1e-8, stored.read("models")[name])
    assert models.measure(name) == expected, stored.how_to_renew("models", name)


@pytest.mark.slow
@pytest.mark.parametrize("name", stored.read("studies"))
def test_a_small_study_gives_the_same_results(name):
    run = studies.small_run(name)
    assert not run.failures
    assert len(run.expectations) and "not checked" not in set(run.expectations.status)
    assert all(len(table) for table in run.tests.values())
    expected = within(1e-6, stored.read("studies")[name])
    assert studies.pins_of(run) == expected, stored.how_to_renew("studies", name)


def test_the_bits_of_every_layer_kind_and_method_are_pinned():
    text = bits.FILE.read_text(encoding="utf-8") + bits.WIRED_FILE.read_text(encoding="utf-8")
    assert set(re.findall(r"layer \w+ += (\w+)\(", text)) == set(LAYER_KINDS)
    assert set(re.findall(r"method=(\w+)", text)) == set(get_args(Method))


@pytest.fixture(params=[16, 32, 64], ids="{} bytes".format)
def vector_bytes(request, monkeypatch):
    """Code is made for vectors of so many bytes. LLVM splits any that are wider than this machine's."""
    if reason := same_bits_warning():
        pytest.skip(reason)
    # As ARM64, AVX2 and AVX-512 have them.
    registers = 16 if request.param == 32 else 32
    processor = replace(Processor.host(), vector_bytes=request.param, registers=registers)
    monkeypatch.setattr(Processor, "chosen", lambda: processor)
    executor_for.cache_clear()
    yield request.param
    executor_for.cache_clear()


@pytest.mark.parametrize("name", [name if name == "base" else slow(name) for name in stored.read("bits")])
def test_every_width_of_vector_gives_the_same_bits(name, vector_bytes):
    assert bits.measure(name) == stored.read("bits")[name], stored.how_to_renew("bits", name)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["large", "settling"])
def test_the_bits_of_a_batch_at_once_are_pinned(name):
    network = bits.model().network(variant=name).train()
    assert any(key[0] is BatchKernel for key in network._subject.executor._kernels)
