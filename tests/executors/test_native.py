"""What the native executor promises beyond the arithmetic."""

import re
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import llvmlite.binding as llvm
import numpy as np
import pytest

from connlang import executors
from connlang.base.errors import ConnlangWarning
from connlang.executors.native import NativeExecutor, Processor, kernels
from connlang.executors.native.code import Code
from connlang.executors.native.machine import prepared
from connlang.executors.native.tape import Tape
from connlang.executors.numpy import NumpyExecutor
from connlang.plan.data import Recording, TrainingChunk, Trials
from connlang.plan.plan import ALL_TICKS, UpdateRule
from tests.executors import graphs, plans

PLAN = plans.srn(words=13, hidden=9)
EXAMPLES = graphs.random_examples(np.random.default_rng(1), PLAN, count=20)
PLAIN = UpdateRule(plans.names_of(PLAN))
RULES = {
    "plain": PLAIN,
    "bounded": replace(PLAIN, momentum=0.9, bound="network", through_time=2),
    "per word": replace(PLAIN, method="adam", per_word=True),
}
NATIVE = NativeExecutor(PLAN)


def bits(state):
    return [
        array.tobytes() for array in (state.weights, state.first, state.second, state.carried, state.counters)
    ]


def trained(chunk, rule, executor=NATIVE):
    state = graphs.random_state(executor, 1)
    executor.learn(state, EXAMPLES, chunk, rule)
    return state


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_no_bit_depends_on_calls_or_on_measuring(rule, continuous, monkeypatch):
    rng = np.random.default_rng(3)
    trials = replace(graphs.random_trials(rng, PLAN, EXAMPLES, 30), continuous=continuous)
    chunk = graphs.random_chunk(rng, trials, rule)
    expected = bits(trained(chunk, rule))

    state, first, done = graphs.random_state(NATIVE, 1), 0, 0
    for last in chunk.ends:
        part = trials.part(first, last)
        rates = chunk.rates[done : done + (part.ticks.sum() if rule.per_word else 1)]
        NATIVE.learn(
            state,
            EXAMPLES,
            TrainingChunk(part, np.array([len(part)]), rates, ~chunk.measured[first:last]),
            rule,
        )
        first, done = last, done + len(rates)
    assert bits(state) == expected

    monkeypatch.setattr(NATIVE, "_ticks_per_call", 1)  # back to Python after each trial, even within a batch
    assert bits(trained(chunk, rule)) == expected


def test_threads_share_an_executor():
    trials = Trials.whole(EXAMPLES, np.arange(3000) % len(EXAMPLES), message=True)
    chunk = plans.chunk_of(trials, RULES["bounded"], 0.05, batch=7)
    with ThreadPoolExecutor(4) as pool:
        states = list(pool.map(lambda _: trained(chunk, RULES["bounded"]), range(8)))
    assert all(bits(state) == bits(trained(chunk, RULES["bounded"])) for state in states[::3])


def test_ctrl_c_stops_a_huge_batch_and_leaves_nothing_behind():
    plan = plans.srn(words=2000, hidden=100)
    executor, rule = NativeExecutor(plan), UpdateRule(plans.names_of(plan))
    small = plans.chunk_of(plans.all_of(EXAMPLES), rule, 0.01, batch=5)
    expected, state = bits(trained(small, rule, executor)), graphs.random_state(executor, 1)
    trials = Trials.whole(EXAMPLES, np.arange(300_000) % len(EXAMPLES), message=True)
    huge = plans.chunk_of(trials, rule, 0.01, batch=len(trials))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            executor.learn(state, EXAMPLES, huge, rule)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert bits(state) == bits(graphs.random_state(executor, 1))
    assert bits(trained(small, rule, executor)) == expected


def test_large_layers_and_long_sentences_need_no_stack():
    plan = plans.srn(words=50_000, hidden=2)
    executor, rule = NativeExecutor(plan), UpdateRule(plans.names_of(plan), through_time=ALL_TICKS)
    examples = replace(plans.patterns([[]]), word_starts=np.array([0, 200]), words=np.arange(200) * 250)
    chunk = plans.chunk_of(plans.all_of(examples), rule, 0.0)
    executor.learn(executor.new_state(), examples, chunk, rule)  # LLVM itself does need some
    usual = threading.stack_size(256 * 1024)
    try:
        with ThreadPoolExecutor(1) as pool:
            total = pool.submit(executor.learn, executor.new_state(), examples, chunk, rule).result()
    finally:
        threading.stack_size(usual)
    assert total == pytest.approx([200 * np.log(50_000)], rel=1e-4)


@pytest.mark.parametrize("executor", [NATIVE, NumpyExecutor(PLAN)], ids=["native", "numpy"])
@pytest.mark.parametrize("name", ["hidden>hidden", "hidden>output", "bias>output"])
def test_numbers_that_are_not_finite_are_passed_on(executor, name):
    state, trials = graphs.random_state(executor, 1), plans.all_of(EXAMPLES)
    state.view(name)[..., -1] = np.inf if name == "bias>output" else np.nan
    assert np.isnan(executor.observe(state, EXAMPLES, trials, Recording()).losses).all()
    speech = executor.produce(state, EXAMPLES, trials, ())
    assert np.isnan(speech.strengths[:, 0]).all()
    assert set(speech.words[:, 0]) <= set(range(PLAN.words))
    rule = RULES["bounded"]
    assert np.isnan(executor.learn(state, EXAMPLES, plans.chunk_of(trials, rule, 0.1), rule)).all()
    assert np.isnan(state.view("hidden>output")).all()
    # Nothing of it is left in the padding, or on a tape that is used again.
    for each, array in state.arrays().items():
        array[:] = graphs.random_state(executor, 1).arrays()[each]
    chunk = plans.chunk_of(trials, rule, 0.1)
    executor.learn(state, EXAMPLES, chunk, rule)
    assert np.isfinite(state.weights).all()
    assert bits(state) == bits(trained(chunk, rule, executor))


def test_a_masked_plan_takes_the_same_state():
    masked, trials = NativeExecutor(PLAN.with_mask("hidden")), plans.all_of(EXAMPLES)
    state, recording = graphs.random_state(NATIVE, 1), Recording(("hidden",))
    plain = NATIVE.observe(state, EXAMPLES, trials, recording).activations["hidden"]
    mask = np.ones(plain.shape)
    assert (
        masked.observe(state, EXAMPLES, replace(trials, draws=mask), recording).activations["hidden"] == plain
    ).all()
    mask[:, 4] = 0
    silenced = masked.observe(state, EXAMPLES, replace(trials, draws=mask), recording).activations["hidden"]
    assert silenced.any(0).tolist() == [unit != 4 for unit in range(9)]


def test_rates_and_recorded_activations_need_no_new_code():
    executor, trials = NativeExecutor(PLAN), plans.all_of(EXAMPLES)
    for rate, layer in (0.1, "hidden"), (0.2, "output"):
        state = trained(plans.chunk_of(trials, PLAIN, rate), replace(PLAIN), executor)
        executor.observe(state, EXAMPLES, trials, Recording((layer,)))
    assert len(executor._kernels) == 2


def test_the_caller_keeps_its_denormals():
    trained(plans.chunk_of(plans.all_of(EXAMPLES), PLAIN, 0.1), PLAIN)
    assert (np.array([1e-30], np.float32) * np.float32(1e-10)).view(np.int32) > 0


@pytest.mark.parametrize("system", ["arm64-apple-darwin", "x86_64-pc-windows-msvc"])
def test_code_for_other_systems_calls_no_library(system):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    try:
        llvm.Target.from_triple(system)
    except RuntimeError:
        pytest.skip(f"this build of llvmlite cannot make code for {system}")
    processor = Processor(registers=32 if "arm" in system else 16, system=system)
    tape = Tape(Code(processor, "float32"), NativeExecutor(PLAN, "float32", processor).layout)
    module, machine = prepared(kernels.module(tape, kernels.learn, RULES["per word"]), processor)
    assembly = machine.emit_assembly(module)
    assert "kernel" in assembly
    assert not re.findall(r"chkstk|mem(?:set|cpy|move)|bzero|\b_?(?:exp|log|fma|sqrt|pow)f?\b", assembly)


def test_numpy_stands_in_where_llvmlite_cannot_load(monkeypatch):
    monkeypatch.setitem(sys.modules, "llvmlite.binding", None)
    caches = executors._llvm_loads, executors.executor_for
    try:
        for cache in caches:
            cache.cache_clear()
        with pytest.warns(ConnlangWarning, match="llvmlite cannot load") as warnings:
            found = [executors.executor_for(PLAN, "native", dtype) for dtype in executors.DTYPES]
    finally:
        for cache in caches:
            cache.cache_clear()
    assert len(warnings) == 1
    assert all(isinstance(executor, NumpyExecutor) for executor in found)
    monkeypatch.undo()
    assert isinstance(executors.executor_for(PLAN), NativeExecutor)
