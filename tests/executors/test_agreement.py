"""The native executor computes what the NumPy executor defines."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connlang.executors.native import NativeExecutor, Processor
from connlang.executors.numpy import NumpyExecutor
from connlang.plan import primitives as p
from connlang.plan.data import Recording
from connlang.plan.plan import ALL_TICKS, Plan, UpdateRule
from tests.executors import graphs, plans

HOST = Processor.host()
PROCESSORS = {
    "host": HOST,
    "generic": Processor(),
    "sixteen lanes": replace(HOST, vector_bytes=64, registers=32),
}


def outcomes(executor, seed):
    """All that comes of learning, observing and producing, in that order."""
    rng, plan = np.random.default_rng(seed), executor.plan
    state, examples = graphs.random_state(executor, seed), graphs.random_examples(rng, plan)
    rule = graphs.random_rule(rng, plan)
    chunk = graphs.random_chunk(rng, graphs.random_trials(rng, plan, examples), rule)
    found = {"total": executor.learn(state, examples, chunk, rule)}

    trials, names = graphs.random_trials(rng, plan, examples), tuple(plan.layer)
    seen = executor.observe(state, examples, trials, Recording(names, names[::2], rule.through_time))
    found |= {f"activation of {name}": rows for name, rows in seen.activations.items()}
    found |= {f"error of {name}": rows for name, rows in seen.errors.items()}

    trials = graphs.with_draws(rng, plan, replace(trials, start=trials.start * 0, stop=trials.stop + 2))
    choices = rng.random((len(trials), trials.stop.max())) if rng.random() < 0.5 else None
    speech = executor.produce(state, examples, trials, (0,), choices)
    return (
        found | {"losses": seen.losses, "words": speech.words, "strengths": speech.strengths} | state.arrays()
    )


def assert_agreement(plan, seed, processor=HOST, dtype="float64"):
    expected = outcomes(NumpyExecutor(plan, dtype), seed)
    found = outcomes(NativeExecutor(plan, dtype, processor), seed)
    tolerance = 1e-8 if dtype == "float64" else 2e-4
    for name, array in expected.items():
        np.testing.assert_allclose(found[name], array, rtol=tolerance, atol=tolerance, err_msg=name)


@settings(max_examples=12)
@given(st.integers(0, 2**32))
def test_executors_agree_on_random_graphs(seed):
    assert_agreement(graphs.random_plan(np.random.default_rng(seed)), seed)


@pytest.mark.parametrize("processor", ["generic", "sixteen lanes"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_code_for_other_processors_agrees(processor, dtype):
    assert_agreement(plans.dual_path(), len(processor + dtype), PROCESSORS[processor], dtype)


@settings(max_examples=3)
@given(st.integers(0, 2**32))
def test_executors_agree_in_single_precision(seed):
    assert_agreement(graphs.random_plan(np.random.default_rng(seed)), seed, dtype="float32")


@pytest.mark.parametrize("through_time", [0, ALL_TICKS])
def test_executors_agree_on_matrices_too_large_for_the_cache(through_time):
    plan = plans.srn(words=1031, hidden=43)
    examples = graphs.random_examples(np.random.default_rng(1), plan, count=12, longest=11)
    rule = UpdateRule(plans.names_of(plan), through_time=through_time)
    states = []
    for executor in NumpyExecutor(plan, "float64"), NativeExecutor(plan, "float64"):
        states.append(graphs.random_state(executor, 1))
        executor.learn(states[-1], examples, plans.chunk_of(plans.all_of(examples), rule, 0.1), rule)
    for name in rule.learning:
        np.testing.assert_allclose(states[1].view(name), states[0].view(name), atol=1e-12)


def test_every_primitive_is_in_the_plan_that_both_run():
    values = [layer.value for layer in plans.dual_path().layers]
    terms = [term for value in values if isinstance(value, p.Units) for term in value.terms]
    assert set(map(type, values)) == set(get_args(p.Value))
    assert set(map(type, terms)) == set(get_args(p.Term))


def test_every_activation_and_loss_agrees_from_tiny_to_huge_inputs():
    pairs = [(name, loss) for name in get_args(p.Activation) for loss in graphs.LOSSES.get(name, ["squared"])]
    assert {loss for _, loss in pairs} == set(get_args(p.LossFunction))
    same = (p.OneToOne(p.Read("input"), "one"),)
    layers = [p.Layer(f"{name} {loss}", 3, p.Units(name, same, 0.0)) for name, loss in pairs]
    losses = [p.Loss(f"{name} {loss}", loss, p.Columns((3, 4, 5))) for name, loss in pairs]
    weights, source = (p.Weights("one", "input", (3,)),), p.Layer("input", 3, p.Columns((0, 1, 2)))
    plan = Plan((source, *layers), weights, tuple(losses), None, 0, 0, 0, 0, columns=6)
    sizes = [0, *np.geomspace(1e-12, 1e4, 200)]
    examples = plans.patterns([[x, -x, x / 3, 0.2, 0.8, 0] for x in sizes])

    def seen(kind, dtype):
        executor = kind(plan, dtype)
        state = executor.new_state()
        state.view("one")[:] = 1
        return executor.observe(state, examples, plans.all_of(examples), Recording(*[tuple(plan.layer)] * 2))

    for dtype, tolerance in ("float32", 1e-6), ("float64", 1e-14):
        expected, found = seen(NumpyExecutor, dtype), seen(NativeExecutor, dtype)
        for name in plan.layer:
            np.testing.assert_allclose(found.activations[name], expected.activations[name], tolerance, 1e-36)
            np.testing.assert_allclose(
                found.errors[name], expected.errors[name], 10 * tolerance, 10 * tolerance
            )
        # Near saturation, the last bit of y decides ln(1 - y).
        mild = np.array(sizes) < 2
        np.testing.assert_allclose(found.losses[mild], expected.losses[mild], 10 * tolerance, 10 * tolerance)
