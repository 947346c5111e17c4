"""The twins of gestalt.conn and attractor.conn, as users of JAX and PyTorch write them.

    python understanding.py LIBRARY NETWORK ARRAYS

ARRAYS is an .npz file with the items. It prints the CPU seconds of training and the final loss as JSON.
"""

import json
import sys
import time

import numpy as np

UNITS, BATCH, ADAM_RATE = 100, 16, 0.002
TICKS, STEP, RATE, MOMENTUM = 10, 0.2, 0.0002, 0.9


def gestalt_loss(lib, w, words, heard, questions, answers, asked):
    """`words` is [sentences, ticks, units], and `questions` [sentences, questions, units]."""
    gestalt, states, of_words = 0.5 + 0 * w["b2"], [], words @ w["word"] + w["b1"]
    for tick in range(words.shape[1]):
        update = lib.sigmoid(of_words[:, tick] + lib.detach(gestalt) @ w["before"])
        states.append(gestalt := lib.sigmoid(update @ w["update"] + w["b2"]))
    of_gestalt, of_probe = lib.stack(states, 1) @ w["gestalt"], questions @ w["probe"] + w["b3"]
    net = lib.sigmoid(of_gestalt[:, :, None] + of_probe[:, None]) @ w["decode"] + w["b4"]
    errors = lib.cross_entropy(net, answers[:, None]).sum(-1)
    return (errors * heard[:, :, None] * asked[:, None]).sum()


def attractor_loss(lib, w, spelling, target):
    held, x, y, loss = spelling @ w["spelling"] + w["b1"], 0 * w["b1"], 0 * w["b2"], 0
    for tick in range(TICKS):
        hidden, sound = lib.sigmoid(x), lib.sigmoid(y)
        x = (1 - STEP) * x + STEP * (held + sound @ w["back"])
        y = (1 - STEP) * y + STEP * (hidden @ w["hidden"] + sound @ w["sound"] + w["b2"])
        if tick >= TICKS // 2:
            loss += STEP * lib.cross_entropy(y + 0 * target, target).sum()
    return loss


def initial_weights(network, arrays):
    first, last = arrays[0].shape[-1], arrays[3 if network == "gestalt" else 1].shape[-1]
    if network == "gestalt":
        shapes = {"word": (first, UNITS), "probe": (last, UNITS), "decode": (UNITS, last), "b4": (last,)}
        shapes |= dict.fromkeys(("before", "update", "gestalt"), (UNITS, UNITS))
        shapes |= dict.fromkeys(("b1", "b2", "b3"), (UNITS,))
    else:
        shapes = {"spelling": (first, UNITS), "hidden": (UNITS, last), "back": (last, UNITS)}
        shapes |= {"sound": (last, last), "b1": (UNITS,), "b2": (last,)}
    random, spread = np.random.default_rng(1), 0.5 if network == "gestalt" else 0.1
    return {name: random.uniform(-spread, spread, shape).astype(np.float32) for name, shape in shapes.items()}


def in_pytorch(loss, weights, arrays, batches):
    import torch

    class Library:
        sigmoid, stack, detach = torch.sigmoid, torch.stack, torch.detach

        def cross_entropy(net, target):
            return torch.nn.functional.binary_cross_entropy_with_logits(
                net, target.expand_as(net), reduction="none"
            )

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    w = {name: torch.tensor(each, requires_grad=True) for name, each in weights.items()}
    arrays, is_batched = list(map(torch.from_numpy, arrays)), batches.ndim == 2
    adam, descent = torch.optim.Adam, torch.optim.SGD
    optimiser = adam(w.values(), ADAM_RATE, fused=True) if is_batched else descent(w.values(), RATE, MOMENTUM)
    began = time.process_time()
    for rows in torch.from_numpy(batches):
        optimiser.zero_grad()
        loss(Library, w, *(each[rows] if is_batched else each for each in arrays)).backward()
        optimiser.step()
    seconds = time.process_time() - began
    with torch.no_grad():
        return seconds, float(loss(Library, w, *arrays))


def in_jax(loss, weights, arrays, batches):
    import jax
    import jax.numpy as jnp

    class Library:
        sigmoid, stack, detach = jax.nn.sigmoid, jnp.stack, jax.lax.stop_gradient

        def cross_entropy(net, target):
            return jax.nn.softplus(net) - target * net

    def update(arrays, state, rows):
        w, m, v, n = state
        g = jax.grad(lambda w: loss(Library, w, *(each[rows] if rows.ndim else each for each in arrays)))(w)
        if not rows.ndim:
            m = {key: MOMENTUM * m[key] - RATE * g[key] for key in w}
            return ({key: w[key] + m[key] for key in w}, m, v, n), None
        m = {key: 0.9 * m[key] + 0.1 * g[key] for key in w}
        v = {key: 0.999 * v[key] + 0.001 * g[key] ** 2 for key in w}
        step = {key: m[key] / (1 - 0.9**n) / (jnp.sqrt(v[key] / (1 - 0.999**n)) + 1e-8) for key in w}
        return ({key: w[key] - ADAM_RATE * step[key] for key in w}, m, v, n + 1), None

    def train(w, arrays, batches):
        zeros = jax.tree.map(jnp.zeros_like, w)
        return jax.lax.scan(lambda state, rows: update(arrays, state, rows), (w, zeros, zeros, 1.0), batches)[
            0
        ][0]

    compiled = jax.jit(train).lower(weights, arrays, batches).compile()
    began = time.process_time()
    trained = jax.block_until_ready(compiled(weights, arrays, batches))
    return time.process_time() - began, float(loss(Library, trained, *arrays))


def main(library, network, path):
    with np.load(path) as file:
        arrays = [file[name].astype(np.float32) for name in file if name != "updates"]
        updates = int(file["updates"])
    rows = np.random.default_rng(1).permutation(updates * BATCH).reshape(updates, BATCH) % len(arrays[0])
    loss, batches = (gestalt_loss, rows) if network == "gestalt" else (attractor_loss, np.arange(updates))
    train = {"jax": in_jax, "pytorch": in_pytorch}[library]
    seconds, total = train(loss, initial_weights(network, arrays), arrays, batches)
    print(json.dumps({"seconds": seconds, "loss": total / len(arrays[0])}))


if __name__ == "__main__":
    main(*sys.argv[1:])
