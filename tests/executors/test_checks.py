"""Nothing that would take an executor outside its arrays gets past the checks."""

import copy
from dataclasses import replace

import numpy as np
import pytest

from connlang.ir import ops
from connlang.ir.builder import Builder
from connlang.ir.dataset import FieldData
from connlang.ir.optimisers import UpdateRule
from connlang.ir.trials import Recording, Trials
from tests.executors import graphs, networks

GRAPH = networks.every_operation()
DATASET = graphs.random_dataset(np.random.default_rng(1), GRAPH)
TRIALS = networks.all_of(DATASET)
RULE = UpdateRule(networks.names_of(GRAPH))
CHUNK = networks.chunk_of(TRIALS, RULE, 0.1, batch=2)


@pytest.fixture(scope="module", params=networks.EXECUTORS)
def executor(request):
    return networks.EXECUTORS[request.param](GRAPH)


def refusal():
    return pytest.raises(ValueError, match="an executor needs")


def spoilt(array, value):
    array = array.copy()
    array[-1] = value
    return array


def misshapen(array):
    return [array[:-1], array[None], array.tolist(), array.astype(complex)]


def test_faulty_datasets(executor):
    starts = DATASET.tick_starts
    faulty = [
        replace(DATASET, tick_starts=array) for array in (starts[None], starts + 1, spoilt(starts, 999))
    ]
    for field in GRAPH.fields:
        data = DATASET.fields[field.name]
        used = {name: array for name, array in vars(data).items() if len(array)}
        faults = [(name, array) for name, sound in used.items() for array in misshapen(sound)]
        if "indices" in used:
            faults += [("indices", spoilt(data.indices, value)) for value in (-1, field.shape[0])]
        if "starts" in used:
            starts = data.starts
            faults += [
                ("starts", array) for array in (starts + 1, spoilt(starts, 999), np.r_[0, 999, starts[2:]])
            ]
        others = {name: each for name, each in DATASET.fields.items() if name != field.name}
        faulty.append(replace(DATASET, fields=others))
        for name, array in faults:
            if isinstance(array, np.ndarray):
                faulty.append(replace(DATASET, fields=others | {field.name: replace(data, **{name: array})}))
    for dataset in faulty:
        with refusal():
            executor.observe(executor.new_state(), dataset, TRIALS, Recording())


def test_faulty_trials(executor):
    names = "item", "start", "stop", "message", "producing"
    faults = [(name, array) for name in names for array in misshapen(getattr(TRIALS, name))]
    faults += [("item", spoilt(TRIALS.item, value)) for value in (-1, len(DATASET), 2**62)]
    faults += [("start", spoilt(TRIALS.start, value)) for value in (-1, TRIALS.stop[-1], -(2**63))]
    faults += [("stop", spoilt(TRIALS.stop, value)) for value in (0, 2**63 - 1)]
    faults += [("draws", np.zeros((TRIALS.ticks.sum() - 1, 2))), ("draws", np.zeros((TRIALS.ticks.sum(), 1)))]
    for name, array in faults:
        trials, state = replace(TRIALS, **{name: array}), executor.new_state()
        with refusal():
            executor.learn(state, DATASET, replace(CHUNK, trials=trials), RULE)
        with refusal():
            executor.observe(state, DATASET, trials, Recording())
        with refusal():
            executor.produce(state, DATASET, trials, ())
    with refusal():
        executor.observe(executor.new_state(), DATASET, replace(TRIALS, stop=TRIALS.stop + 1), Recording())


def test_faulty_chunks_and_rules(executor):
    faults = [
        (name, array) for name in ("ends", "rates", "measured") for array in misshapen(getattr(CHUNK, name))
    ]
    faults += [("ends", np.array(ends)) for ends in ([2, 4, 5], [2, 4, 7], [0, 4, 6], [4, 4, 6], [4, 2, 6])]
    for name, array in [*faults, ("rates", CHUNK.rates[:, 1:])]:
        with refusal():
            executor.learn(executor.new_state(), DATASET, replace(CHUNK, **{name: array}), RULE)
    for change in (
        *({"learning": (name, *RULE.learning[1:])} for name in ("nothing", RULE.learning[1])),
        *({"per_word": True}, {"through_time": -1}, {"method": "newton"}, {"bound": "unit"}),
    ):
        with refusal():
            executor.learn(executor.new_state(), DATASET, CHUNK, replace(RULE, **change))


def test_faulty_recordings_and_productions(executor):
    state = executor.new_state()
    for recording in Recording(("nothing",)), Recording(errors=("nothing",)), Recording(through_time=-1):
        with refusal():
            executor.observe(state, DATASET, TRIALS, recording)
    for ends, choices in ((13,), None), ((-1,), None), ((), np.zeros((len(TRIALS), 1))):
        with refusal():
            executor.produce(state, DATASET, TRIALS, ends, choices)


def test_faulty_states(executor):
    kind, sound = type(executor), executor.new_state()
    states = [
        kind(networks.srn(13, 9)).new_state(),
        kind(GRAPH, "float64").new_state(),
        sound.copy(),
        sound.copy(),
    ]
    states[-1].counters[:] = 13
    states[-2].weights.setflags(write=False)
    for name in "weights", "moment1", "moment2", "carried", "counters":
        for array in getattr(sound, name)[:-1], getattr(sound, name)[::-1]:
            states.append(copy.copy(sound))
            setattr(states[-1], name, array)
    for state in states:
        with refusal():
            executor.learn(state, DATASET, CHUNK, RULE)


def test_faulty_graphs(executor):
    def with_node(number, **change):
        return replace(
            GRAPH, nodes=tuple(n._replace(**change) if i == number else n for i, n in enumerate(GRAPH.nodes))
        )

    def with_op(new):
        return with_node(next(i for i, node in enumerate(GRAPH.nodes) if type(node.op) is type(new)), op=new)

    sized = [number for number, node in enumerate(GRAPH.nodes) if not isinstance(node.op, ops.Const)]
    faulty = [with_node(number, width=GRAPH.nodes[number].width + 1) for number in sized]
    faulty += map(
        with_op, [ops.Slice(10), ops.Slice(-1), ops.Draws(1, 0), ops.Input("none"), ops.Map("cosh")]
    )
    faulty += map(
        with_op, [ops.Gather((5, 0, 5, 12)), ops.ScatterAdd((1, 9, 1, 0)), ops.Delay("hidden", 0, 0)]
    )
    faulty += [
        replace(GRAPH, nodes=GRAPH.nodes[::-1]),
        replace(GRAPH, weights=GRAPH.weights[1:]),
        replace(GRAPH, weights=(replace(GRAPH.weights[0], omitted=(13,)), *GRAPH.weights[1:])),
        replace(GRAPH, losses=("hidden",)),
        replace(GRAPH, feedback=GRAPH.feedback._replace(source="hidden")),
        replace(GRAPH, feedback=None),
    ]
    for graph in faulty:
        with refusal():
            type(executor)(graph)


def test_a_network_that_reads_each_tick_of_its_item_cannot_speak_past_the_end(executor):
    builder = Builder()
    networks.predicting(builder.input(networks.word_field(13)).one_hot(13))
    reader = type(executor)(builder.graph())
    with refusal():
        reader.produce(reader.new_state(), DATASET, TRIALS, ())


def test_no_trials_and_strided_arrays_are_fine(executor):
    state, none = graphs.random_state(executor, 1), Trials.whole(DATASET, np.zeros(0, np.int64), True)
    nothing = replace(CHUNK, trials=none, ends=CHUNK.ends[:0], rates=CHUNK.rates[:0], measured=none.message)
    assert not executor.learn(state, DATASET, nothing, RULE).any()
    assert not executor.learn(state, DATASET, nothing, replace(RULE, per_word=True)).any()
    assert executor.observe(state, DATASET, none, Recording()).losses.shape == (0, 2)
    assert executor.produce(state, DATASET, none, ()).words.shape == (0, 0)

    twin, items = state.copy(), np.repeat(TRIALS.item, 2)[::2]
    strided = replace(
        CHUNK, trials=replace(TRIALS, item=items), rates=np.broadcast_to(0.1, CHUNK.rates.shape)
    )
    executor.learn(state, DATASET, CHUNK, RULE)
    by_column = FieldData(values=np.asfortranarray(DATASET.fields["pattern"].values))
    executor.learn(twin, replace(DATASET, fields={**DATASET.fields, "pattern": by_column}), strided, RULE)
    assert (state.weights == twin.weights).all()
