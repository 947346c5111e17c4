"""What the benchmarks of networks share: their options, rivals who take turns, and the printing of tables."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np

HERE = Path(__file__).resolve().parent
CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []

# How each rival is held to AVX2 on a processor that has more.
AVX2 = {
    "CONNLANG_PROCESSOR": "avx2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}


def options_for(description, cases):
    """Returns the options of a benchmark with those cases. From here on it has one core."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--peers", default=sys.executable, metavar="PYTHON")
    parser.add_argument("--cases", nargs="+", choices=cases, default=list(cases))
    parser.add_argument("--turns", type=int, choices=range(1, 100), default=3, metavar="N")
    parser.add_argument("--avx2", action="store_true", help="hold every rival to AVX2")
    options = parser.parse_args()
    if options.avx2 and not AVX2.items() <= os.environ.items():
        # NumPy has read the environment already.
        sys.exit(subprocess.run([sys.executable, *sys.argv], env=os.environ | AVX2).returncode)
    use_cores(1)
    return options


def use_cores(count):
    """Holds this process and its children to so many cores. JAX would otherwise hand work between them."""
    if CORES:
        os.sched_setaffinity(0, CORES[-count:])


def in_turns(rivals, turns):
    """Calls each rival in turn, so many times round, and returns the median of each figure that it gives."""
    answers = {name: [] for name in rivals}
    for _ in range(turns):
        for name, rival in rivals.items():
            answers[name].append(rival())
    return {name: {key: median(each[key] for each in own) for key in own[0]} for name, own in answers.items()}


def answer_of(*command, threads=1):
    """Returns what a peer's command prints as JSON."""
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
    done = subprocess.run(
        list(map(str, command)), stdout=subprocess.PIPE, check=True, env=os.environ | limits
    )
    return json.loads(done.stdout)


def timer_of(network):
    """Returns a function that trains the network from its first weights, and gives the seconds that took.

    The first training is not timed. It compiles and encodes the corpus, for which no peer is charged either.
    """
    initial = {name: weights.copy() for name, weights in network.weights.items()}
    network.train()

    def timed():
        network.weights.update(initial)
        clock, cpu = time.perf_counter(), time.process_time()
        network.train()
        return {"seconds": time.process_time() - cpu, "clock": time.perf_counter() - clock}

    return timed


def loss_of(network, rows):
    """The mean loss of the output layer, for a word or a pattern."""
    output = "word" if "word" in network.labels else "output"
    traces = (
        network.trace(row["sentence"], row.get("message"), row.get("event"))
        if "sentence" in row
        else network.trace({name: float(value) for name, value in row.items()})
        for row in rows
    )
    return float(np.concatenate([trace.losses[output] for trace in traces]).mean())


def row(*cells):
    return f"| {' | '.join(cells)} |"


def print_heading(*titles):
    print(row(*titles))
    print(row("---", *["---:"] * (len(titles) - 1)), flush=True)


def figure(number):
    """To three significant digits."""
    return f"{float(f'{number:.3g}'):,g}"
