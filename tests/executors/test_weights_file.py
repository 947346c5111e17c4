"""A state goes into a checkpoint file and comes back whole, also from the files of run format 1."""

import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from connlang.plan import primitives as p
from connlang.plan.plan import UpdateRule
from connlang.plan.state import LAST_WORD
from connlang.runs.store.weights_file import packed, unpack
from tests.executors import graphs, plans

NUMPY = plans.EXECUTORS["numpy"]


def two_contexts(one, other):
    """A network in which `hidden` and `output` read `hidden` two ticks ago, with these reset values."""
    layers = [
        p.Layer("input", 5, p.PreviousWord(0, 1, 0)),
        plans.units("hidden", 3, "tanh", "input", p.Read("hidden", 2, one)),
        plans.units("output", 5, "softmax", "input", p.Read("hidden", 2, other)),
    ]
    return plans.plan_of(layers, [p.Loss("output", "divergence", p.NextWord())], "output", words=5)


def filled(plan, kind=NUMPY):
    """A state in which no two arrays are alike."""
    state, rng = kind(plan).new_state(), np.random.default_rng(1)
    for array in state.arrays().values():
        array[...] = rng.uniform(1, 5, array.shape)
    return state


def loaded(data, plan, kind=NUMPY):
    state = filled(plan, kind)
    for array in state.arrays().values():
        array += 1
    unpack(data, state)
    return state


def npz(arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


@pytest.mark.parametrize("kind", plans.EXECUTORS.values(), ids=plans.EXECUTORS)
def test_a_state_comes_back_whole_and_packs_alike_on_either_executor(kind):
    plan = two_contexts(0.5, 0.0)
    data = packed(filled(plan))
    state, expected = loaded(data, plan, kind), filled(plan, kind)
    for name in "weights", "first", "second", "carried", "counters":
        assert_array_equal(getattr(state, name), getattr(expected, name))
    assert packed(state) == data


def test_adam_goes_on_from_a_checkpoint_with_the_count_of_each_link():
    plan = two_contexts(0.5, 0.0)
    executor, examples = NUMPY(plan), graphs.random_examples(np.random.default_rng(1), plan)

    def learn(state, links):
        rule = UpdateRule(links, method="adam")
        executor.learn(state, examples, plans.chunk_of(plans.all_of(examples), rule, 0.01), rule)
        return state

    state = learn(graphs.random_state(executor, 1), ("input>output",))
    resumed = loaded(packed(state), plan)
    assert [resumed.steps(name).item() for name in ("input>output", "bias>output")] == [len(examples), 0]
    assert packed(learn(resumed, plans.names_of(plan))) == packed(learn(state, plans.names_of(plan)))


def test_carried_state_is_found_under_other_reset_values():
    saved = filled(two_contexts(0.5, 0.0))
    state = loaded(packed(saved), two_contexts(0.25, 0.1))
    for now, then in (0.25, 0.5), (0.1, 0.0):
        assert_array_equal(
            state.next_seen(p.Read("hidden", 2, now)), saved.next_seen(p.Read("hidden", 2, then))
        )


def test_reads_that_were_one_when_saved_both_get_what_it_carried():
    saved = filled(two_contexts(0.5, 0.5))
    state = loaded(packed(saved), two_contexts(0.5, 0.0))
    for reset in 0.5, 0.0:
        assert_array_equal(
            state.next_seen(p.Read("hidden", 2, reset)), saved.next_seen(p.Read("hidden", 2, 0.5))
        )


def test_a_file_of_format_1_is_converted():
    plan = two_contexts(0.25, -1.0)
    old = {each.name: np.full(each.shape, 7.0) for each in plan.weights} | {
        "counters": np.array([40, 3]),
        "first:bias>output": np.full(5, 0.1),
        "second:bias>output": np.full(5, 0.2),
        "stream:hidden:2:10.0": np.full((2, 3), 1.0),
        "stream:hidden:2:2.0": np.full((2, 3), 2.0),
    }
    state = loaded(npz(old), plan)
    assert set(state.weights) == {7}
    assert state.counters[LAST_WORD] == 3
    assert [state.steps(name).item() for name in ("bias>output", "bias>hidden")] == [40, 0]
    assert [state.first.sum(), state.second.sum()] == pytest.approx([0.5, 1])
    assert [state.next_seen(p.Read("hidden", 2, reset)).mean() for reset in (0.25, -1.0)] == [1, 2]


@pytest.mark.parametrize("name", ["input>hidden", "stream:hidden:2", "last_word"])
def test_a_file_that_does_not_fit_is_refused(name):
    plan = two_contexts(0.5, 0.0)
    arrays = filled(plan).arrays()
    with pytest.raises(ValueError, match=name):
        loaded(npz(arrays | {name: np.zeros((9, 9))}), plan)
    del arrays[name]
    with pytest.raises(KeyError, match=name):
        loaded(npz(arrays), plan)
