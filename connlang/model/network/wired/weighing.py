"""Lowers a hand-wired link to products with lists of connections.

No link is a matrix of all its pairs. What a unit gets from the senders that do not match it is their sum,
less those that do. So time and memory grow with the lexicon, and not with its square.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from connlang.ir.builder import Value
from connlang.ir.connections import Connections, Side
from connlang.model.network.graph import LayerGraph, Link
from connlang.model.network.link_options import LinkOptions
from connlang.model.network.wired.matching import symbol_counts
from connlang.model.network.wired.pool import Matches, Pool
from connlang.model.network.wired.rules import Interactive

Route = list[Connections]  # products that follow one another


def _along(x: Value, route: Route) -> Value:
    return reduce(Value.spread, route, x)


def _reversed(route: Route) -> Route:
    return [each.transposed() for each in reversed(route)]


def _weighed(matching: Value, in_reach: Value, strengths: Mapping[str, Value]) -> Value:
    # net = match × Σ v x + mismatch × Σ (1 - v) x over the senders in reach, where v is how well one matches
    zero = matching.builder.const(0)
    match, mismatch = strengths.get("match", zero), strengths.get("mismatch", zero)
    return (match - mismatch) * matching + mismatch * in_reach


def net_input(x: Value, link: Link, graph: LayerGraph, strengths: Mapping[str, Value]) -> Value:
    """Return what x brings to a link's target. `strengths` has the link's `match`, `mismatch` or both."""
    source, target = graph.layers[link.source], graph.layers[link.target]
    sending, receiving = source.units.pool, target.units.pool
    assert sending and receiving and isinstance(link.options, LinkOptions)
    if link.matches is None:
        return _within_layer(x, receiving, symbol_counts(target, graph.links), strengths)
    if isinstance(source.options, Interactive) and not sending.slices:
        x = source.options.for_exact_sums(x)
    part, whole = (receiving, sending) if link.matches.is_downward else (sending, receiving)
    return _across_layers(x, part, whole, link.matches, link.options.kernel, strengths)


def _across_layers(
    x: Value,
    part: Pool,
    whole: Pool,
    matches: Matches,
    kernel: Sequence[float],
    strengths: Mapping[str, Value],
) -> Value:
    def brought(route: Route) -> Value:
        return _along(x, _reversed(route) if matches.is_downward else route)

    if part.slices and whole.slices:
        matching = brought(_by_slices(part, whole, matches, kernel))
    else:
        matching = brought([_by_slots(part, whole, matches)])
    if "mismatch" not in strengths:
        return strengths["match"] * matching
    if part.slices and whole.slices:
        in_reach = brought(_reach_by_slices(part, whole, matches, kernel))
    elif part.slots and whole.slots:
        in_reach = brought([_gathering(part, ()), _gathering(whole, ()).transposed()])
    else:
        in_reach = x.sum()
    return _weighed(matching, in_reach, strengths)


def _by_slots(part: Pool, whole: Pool, matches: Matches) -> Connections:
    """Return the matches unit by unit: at their places, or slot by slot, or else for every copy."""
    parts, wholes, strengths = (
        np.array(each)[:, None] for each in (matches.parts, matches.wholes, matches.strengths)
    )
    if matches.places:
        senders, receivers = part.units(parts, np.array(matches.places)[:, None]), wholes
    else:
        senders, receivers = (
            part.units(parts, np.arange(part.copies)),
            whole.units(wholes, np.arange(whole.copies)),
        )
    return Connections(Side(part.width), Side(whole.width), senders, receivers, strengths)


def _by_slices(part: Pool, whole: Pool, matches: Matches, kernel: Sequence[float]) -> Route:
    # y(w, u) = Σ over w's parts p at places j, and slices s, of v × k(s - stride (u + spacing j)) × x(p, s)
    parts, wholes = len(part.names), len(whole.names)
    stride, half = part.slices // whole.slices, len(kernel) // 2
    # The kernel reaches past the last slice, and a late word's last symbol can lie there.
    own, smoothed = Side(parts, part.slices), Side(parts, part.slices + half)
    unit, route = np.arange(parts)[:, None], []
    if tuple(kernel) != (1,):
        route.append(Connections(own, smoothed, unit, unit, np.array(kernel), np.arange(-half, half + 1)))
    shifts = np.array(matches.places or 0) * stride * whole.spacing
    at_every = Side(wholes, part.slices)
    route.append(Connections(smoothed, at_every, matches.parts, matches.wholes, matches.strengths, shifts))
    if stride > 1:
        units = np.arange(whole.width)
        route.append(Connections(Side(at_every.width), Side(whole.width), units * stride, units))
    return route


def _reach_by_slices(part: Pool, whole: Pool, matches: Matches, kernel: Sequence[float]) -> Route:
    """Return the route of a link in which every part would match every whole, at each of its places."""
    wholes = matches.wholes if matches.places else tuple(range(len(whole.names)))
    every = Matches((0,) * len(wholes), wholes, (1.0,) * len(wholes), matches.places)
    summing = Connections(
        Side(len(part.names), part.slices), Side(1, part.slices), np.arange(len(part.names)), 0
    )
    return [summing, *_by_slices(replace(part, names=("",)), whole, every, kernel)]


def _gathering(pool: Pool, groups: Sequence[int]) -> Connections:
    """Return the connections that sum the units of each group in each slot."""
    group, count = np.array(groups or 0).reshape(-1, 1), max(groups, default=0) + 1
    sums = group + count * np.arange(pool.copies)
    return Connections(Side(pool.width), Side(count * pool.copies), pool.grid, sums)


def _within_layer(x: Value, pool: Pool, lengths: Sequence[int], strengths: Mapping[str, Value]) -> Value:
    """Return the net input that a layer's units give one another. Each has `lengths` symbols.

    A unit matches itself alone. The others in its reach are those of its slot and its dimension or, with
    slices, those that it overlaps, once for each slice that they share.
    """
    if "mismatch" not in strengths:
        return strengths["match"] * x
    if pool.slices:
        route, own = _covering(pool, lengths), x.builder.table(_slices_covered(pool, lengths))
        others = _along(x, route + _reversed(route)) - own * x
    elif pool.slots or pool.groups:
        route = [_gathering(pool, pool.groups)]
        others = _along(x, route + _reversed(route)) - x
    else:
        others = x.sum() - x
    # net = mismatch × Σ x of the others + match × its own x
    return strengths["mismatch"] * others + strengths.get("match", 0) * x


def _covering(pool: Pool, lengths: Sequence[int]) -> Route:
    """Return the route that sums, at each slice and in each dimension, the units that cover it.

    Units of one length cover alike, so they are summed first.
    """
    keys = list(zip(pool.groups or [0] * len(lengths), lengths, strict=True))
    kinds = {key: number for number, key in enumerate(sorted(set(keys)))}
    by_kind, by_group = Side(len(kinds), pool.slices), Side(max(pool.groups, default=0) + 1, pool.slices)
    summing = Connections(
        Side(len(keys), pool.slices), by_kind, np.arange(len(keys)), [kinds[key] for key in keys]
    )
    cells = [
        (kind, group, -(pool.covers[0] + later))
        for (group, length), kind in kinds.items()
        for later in range(length * pool.spacing)
    ]
    senders, receivers, shifts = np.array(cells).T
    return [summing, Connections(by_kind, by_group, senders, receivers, 1.0, shifts)]


def _slices_covered(pool: Pool, lengths: Sequence[int]) -> list[float]:
    """Return how many slices each unit covers. There are none past either end."""
    first = np.arange(pool.slices) + pool.covers[0]
    end = first + np.array(lengths)[:, None] * pool.spacing
    return [float(count) for count in (np.clip(end, 0, pool.slices) - np.clip(first, 0, pool.slices)).ravel()]
