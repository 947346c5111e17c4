"""No bit depends on the processor that code is made for. tests/pins/bits.json has the bits themselves."""

from dataclasses import replace

import numpy as np
import pytest

from connlang import executors
from connlang.base.errors import ConnlangWarning, Mistake
from connlang.executors.native import NativeExecutor, Processor, batch_kernel, batch_learning
from connlang.ir import ops
from connlang.ir.builder import Builder, exp, tanh
from connlang.ir.graph import ALL_TICKS
from connlang.ir.optimisers import UpdateRule
from tests.executors import graphs, networks
from tests.executors.test_agreement import outcomes
from tests.executors.test_batches import learned
from tests.support import slow

HOST = Processor.host()
# As ARM64, AVX2 and AVX-512 have them. LLVM splits vectors that are wider than this machine's.
PROCESSORS = [replace(HOST, vector_bytes=n, registers=count) for n, count in ((16, 32), (32, 16), (64, 32))]

needs_fma = pytest.mark.skipif(not HOST.gives_same_bits, reason="this processor has no FMA")


def assert_same_bits(first, *others):
    for other in others:
        for name, array in first.items():
            assert other[name].tobytes() == array.tobytes(), name


@needs_fma
@pytest.mark.parametrize("seed", [0, *map(slow, range(1, 8))])
def test_random_graphs(seed):
    graph, dtype = graphs.random_graph(np.random.default_rng(seed)), executors.DTYPES[seed % 2]
    assert_same_bits(*(outcomes(NativeExecutor(graph, dtype, each), seed) for each in PROCESSORS))


@needs_fma
@pytest.mark.parametrize(("heads", "units"), [(3, 5), slow(4, 16), slow(19, 3), slow(1, 70), slow(2, 300)])
def test_attention(heads, units):
    graph, dtype = networks.attending(heads, units), executors.DTYPES[units % 4 == 2]
    assert_same_bits(*(outcomes(NativeExecutor(graph, dtype, each), heads) for each in PROCESSORS))


@needs_fma
@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_random_graphs_with_a_batch_at_once(seed, monkeypatch):
    monkeypatch.setattr(batch_kernel, "_LARGE_MATRIX", 0)
    for least in "_TICK_WORK", "_WEIGHTS_READ":
        monkeypatch.setattr(batch_learning, least, 0)
    rng = np.random.default_rng(seed)
    graph = graphs.random_graph(rng) if seed else networks.every_operation()
    dataset, rule = graphs.random_dataset(rng, graph), replace(graphs.random_rule(rng, graph), per_word=False)
    trials = graphs.random_trials(rng, graph, dataset, count=200)
    chunk = networks.chunk_of(
        replace(trials, continuous=False, producing=np.zeros(200, bool)), rule, 0.001, 90
    )
    assert_same_bits(
        *(learned(NativeExecutor(graph, "float32", each), rule, dataset, chunk) for each in PROCESSORS)
    )


@needs_fma
@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "hidden", "batch"), [(1031, 139, 1), (1031, 139, 30), (290, 17, 1), (600, 300, 30)]
)
def test_large_matrices(words, hidden, batch):
    graph = networks.srn(words, hidden)
    dataset = graphs.random_dataset(np.random.default_rng(1), graph, count=60, longest=11)
    rule = UpdateRule(networks.names_of(graph), momentum=0.5, bound="layer", through_time=ALL_TICKS)
    chunk = networks.chunk_of(networks.all_of(dataset), rule, 0.1, batch)
    assert_same_bits(
        *(learned(NativeExecutor(graph, "float32", each), rule, dataset, chunk) for each in PROCESSORS)
    )


def test_numpy_works_out_no_constant_that_it_would_round_by_processor():
    builder = Builder()
    assert exp(builder.const(0.3)).op == ops.Map("exp")
    assert (exp(builder.const(0)).constant, tanh(builder.const(0)).constant) == (1, 0)


@pytest.fixture
def host(monkeypatch):
    """A function that gives this machine an x86 processor with those features."""
    monkeypatch.delenv("CONNLANG_PROCESSOR", raising=False)
    executors._warn_once.cache_clear()

    def become(features):
        processor = Processor("", features, 64, 32, "x86_64-unknown-linux-gnu")
        monkeypatch.setattr(Processor, "host", lambda: processor)

    return become


@pytest.mark.parametrize("wanted", ["avx2", "AVX2", "avx2 "])
def test_avx2_can_be_forced(host, monkeypatch, wanted):
    host("+avx2,+fma,+avx512f")
    assert Processor.chosen().vector_bytes == 64
    monkeypatch.setenv("CONNLANG_PROCESSOR", wanted)
    assert (Processor.chosen().vector_bytes, Processor.chosen().has("avx512f")) == (32, False)


@pytest.mark.parametrize(
    ("features", "wanted", "message"),
    [("+avx2,+fma", "avx512", "can only be `avx2`"), ("+avx,-avx2,-fma", "avx2", "lacks AVX2 or FMA")],
)
def test_a_target_that_cannot_be_had_is_refused(host, monkeypatch, features, wanted, message):
    host(features)
    monkeypatch.setenv("CONNLANG_PROCESSOR", wanted)
    with pytest.raises(Mistake, match=message):
        executors.usable_backend("native")


@pytest.mark.parametrize("features", ["", "+avx,-fma,+fma4"])
def test_a_processor_without_fma_says_so_once(host, features):
    host(features)
    with pytest.warns(ConnlangWarning, match="weights will differ from other machines") as warnings:
        assert [executors.usable_backend("native") for _ in range(2)] == ["native", "native"]
    assert len(warnings) == 1
    host("+avx2,+fma")
    assert executors.same_bits_warning() is None
