"""What `Attend` means, as NumPy computes it for one tick.

`past` is [ticks in view, trials, 3 × units]: the queries, keys and values, with the present tick last.
Below, s counts those ticks, n the trials, h the heads and u a head's units.
"""

from __future__ import annotations

import numpy as np

from connlang.ir.arrays import Array
from connlang.ir.ops import Attend


def first_in_view(op: Attend, t: int) -> int:
    return 0 if op.window is None else max(0, t + 1 - op.window)


def _parts(op: Attend, past: Array) -> tuple[Array, Array, Array]:
    """Return the present queries [n, h, u], and all the keys and values [s, n, h, u]."""
    parts = past.reshape(*past.shape[:2], 3, op.heads, -1)
    return parts[-1, :, 0], parts[:, :, 1], parts[:, :, 2]


def shares(op: Attend, past: Array) -> Array:
    """Return each head's share of attention for each tick in view, as [s, n, h]."""
    # p_s = softmax over s of (q · k_s / √u - recency × how far back s is)
    q, k, _ = _parts(op, past)
    back = np.arange(len(past), dtype=past.dtype)[::-1, None, None]
    scores = (q * k).sum(-1) * q.shape[-1] ** -0.5 - back * np.array(op.recency, past.dtype)
    raised = np.exp(scores - scores.max(0))
    p: Array = raised / raised.sum(0)
    return p


def attended(op: Attend, past: Array) -> Array:
    """Return the heads' outputs, end to end."""
    # y = Σ p_s v_s
    y: Array = (shares(op, past)[..., None] * _parts(op, past)[2]).sum(0)
    return y.reshape(len(y), -1)


def errors(op: Attend, past: Array, g: Array) -> Array:
    """Return the error that the present tick's g sends to all of `past`."""
    # With a_s = g · v_s and d_s = p_s (a_s - Σ p a) / √u:  dq = Σ d_s k_s,  dk_s = d_s q,  dv_s = p_s g
    (q, k, v), p = _parts(op, past), shares(op, past)[..., None]
    g = g.reshape(q.shape)
    a = (g * v).sum(-1, keepdims=True)
    d = p * (a - (p * a).sum(0)) * q.shape[-1] ** -0.5
    of_queries = np.zeros_like(k)
    of_queries[-1] = (d * k).sum(0)
    return np.stack([of_queries, d * q, p * g], 2).reshape(past.shape)
