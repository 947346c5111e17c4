"""Nothing that would take an executor outside its arrays gets past the checks."""

import copy
from dataclasses import replace

import numpy as np
import pytest

from connlang.plan import primitives as p
from connlang.plan.data import Recording, Trials
from connlang.plan.plan import UpdateRule
from tests.executors import graphs, plans

PLAN = plans.dual_path()
EXAMPLES = graphs.random_examples(np.random.default_rng(1), PLAN)
TRIALS = plans.all_of(EXAMPLES)
RULE = UpdateRule(plans.names_of(PLAN))
LESSON = plans.chunk_of(TRIALS, RULE, 0.1, batch=2)


@pytest.fixture(scope="module", params=plans.EXECUTORS)
def executor(request):
    return plans.EXECUTORS[request.param](PLAN)


def refusal():
    return pytest.raises(ValueError, match="an executor needs")


def spoilt(array, value):
    array = array.copy()
    array[-1] = value
    return array


def misshapen(array):
    return [array[:-1], array[None], array.tolist(), array.astype(complex)]


def test_faulty_examples(executor):
    faults = [(name, array) for name, sound in vars(EXAMPLES).items() for array in misshapen(sound)]
    for name, limit in {"words": 13, "roles": 3, "concepts": 9, "events": 5}.items():
        faults += [(name, spoilt(getattr(EXAMPLES, name), value)) for value in (-1, limit)]
    for name in "word_starts", "binding_starts", "event_starts":
        starts = getattr(EXAMPLES, name)
        faults += [(name, array) for array in (starts + 1, spoilt(starts, 999), np.r_[0, 999, starts[2:]])]
    for name, array in [*faults, ("patterns", EXAMPLES.patterns[:, :1]), ("words", EXAMPLES.words + 0.5)]:
        if isinstance(array, np.ndarray):
            with refusal():
                executor.observe(
                    executor.new_state(), replace(EXAMPLES, **{name: array}), TRIALS, Recording()
                )


def test_faulty_trials(executor):
    names = "item", "start", "stop", "message", "producing"
    faults = [(name, array) for name in names for array in misshapen(getattr(TRIALS, name))]
    faults += [("item", spoilt(TRIALS.item, value)) for value in (-1, len(EXAMPLES), 2**62)]
    faults += [("start", spoilt(TRIALS.start, value)) for value in (-1, TRIALS.stop[-1], -(2**63))]
    faults += [("stop", spoilt(TRIALS.stop, value)) for value in (0, 2**63 - 1)]
    faults += [("draws", np.zeros((TRIALS.ticks.sum() - 1, 0))), ("draws", np.zeros((TRIALS.ticks.sum(), 1)))]
    for name, array in faults:
        trials, state = replace(TRIALS, **{name: array}), executor.new_state()
        with refusal():
            executor.learn(state, EXAMPLES, replace(LESSON, trials=trials), RULE)
        with refusal():
            executor.observe(state, EXAMPLES, trials, Recording())
        with refusal():
            executor.produce(state, EXAMPLES, trials, ())
    with refusal():
        executor.observe(executor.new_state(), EXAMPLES, replace(TRIALS, stop=TRIALS.stop + 1), Recording())


def test_faulty_chunks_and_rules(executor):
    faults = [
        (name, array) for name in ("ends", "rates", "measured") for array in misshapen(getattr(LESSON, name))
    ]
    faults += [("ends", np.array(ends)) for ends in ([2, 4, 5], [2, 4, 7], [0, 4, 6], [4, 4, 6], [4, 2, 6])]
    for name, array in [*faults, ("rates", LESSON.rates[:, 1:])]:
        with refusal():
            executor.learn(executor.new_state(), EXAMPLES, replace(LESSON, **{name: array}), RULE)
    for change in (
        *({"learning": (name, *RULE.learning[1:])} for name in ("nothing", RULE.learning[1])),
        *({"per_word": True}, {"through_time": -1}, {"method": "newton"}, {"bound": "unit"}),
    ):
        with refusal():
            executor.learn(executor.new_state(), EXAMPLES, LESSON, replace(RULE, **change))


def test_faulty_probes_and_productions(executor):
    state = executor.new_state()
    for recording in Recording(("nothing",)), Recording(errors=("nothing",)), Recording(through_time=-1):
        with refusal():
            executor.observe(state, EXAMPLES, TRIALS, recording)
    for ends, choices in ((13,), None), ((-1,), None), ((), np.zeros((len(TRIALS), 1))):
        with refusal():
            executor.produce(state, EXAMPLES, TRIALS, ends, choices)


def test_faulty_states(executor):
    kind, sound = type(executor), executor.new_state()
    states = [
        kind(plans.srn(13, 9)).new_state(),
        kind(PLAN, "float64").new_state(),
        sound.copy(),
        sound.copy(),
    ]
    states[-1].counters[:] = 13
    states[-2].weights.setflags(write=False)
    for name in "weights", "first", "second", "carried", "counters":
        for array in getattr(sound, name)[:-1], getattr(sound, name)[::-1]:
            states.append(copy.copy(sound))
            setattr(states[-1], name, array)
    for state in states:
        with refusal():
            executor.learn(state, EXAMPLES, LESSON, RULE)


def test_faulty_plans(executor):
    def with_layer(name, **change):
        return replace(PLAN, layers=tuple(replace(x, **change) if x.name == name else x for x in PLAN.layers))

    faulty = [with_layer(layer.name, size=layer.size + 1) for layer in PLAN.layers]
    faulty += [replace(PLAN, **{name: 1}) for name in ("words", "roles", "concepts", "events", "columns")]
    faulty += [
        with_layer("hidden", mask=0),
        with_layer("pairs", value=p.Products(p.Read("cwhere", 3))),
        with_layer("previous", value=p.PreviousWord(13, 1, 0)),
        replace(PLAN, layers=PLAN.layers[::-1]),
        replace(PLAN, weights=PLAN.weights[1:]),
        replace(PLAN, weights=(replace(PLAN.weights[0], omitted=(13,)), *PLAN.weights[1:])),
        replace(PLAN, losses=(p.Loss("hidden", "squared", p.NextWord()),)),
        replace(PLAN, losses=(p.Loss("heard", "squared", p.NextWord()),)),
        replace(PLAN, output="hidden"),
    ]
    for plan in faulty:
        with refusal():
            type(executor)(plan)


def test_no_trials_and_strided_arrays_are_fine(executor):
    state, none = graphs.random_state(executor, 1), Trials.whole(EXAMPLES, np.zeros(0, np.int64), True)
    nothing = replace(
        LESSON, trials=none, ends=LESSON.ends[:0], rates=LESSON.rates[:0], measured=none.message
    )
    assert not executor.learn(state, EXAMPLES, nothing, RULE).any()
    assert not executor.learn(state, EXAMPLES, nothing, replace(RULE, per_word=True)).any()
    assert executor.observe(state, EXAMPLES, none, Recording()).losses.shape == (0, 2)
    assert executor.produce(state, EXAMPLES, none, ()).words.shape == (0, 0)

    twin, items = state.copy(), np.repeat(TRIALS.item, 2)[::2]
    strided = replace(
        LESSON, trials=replace(TRIALS, item=items), rates=np.broadcast_to(0.1, LESSON.rates.shape)
    )
    executor.learn(state, EXAMPLES, LESSON, RULE)
    executor.learn(twin, replace(EXAMPLES, patterns=np.asfortranarray(EXAMPLES.patterns)), strided, RULE)
    assert (state.weights == twin.weights).all()
