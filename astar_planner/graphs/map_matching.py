"""Which edges of a graph a path follows, though it may not lie exactly on them."""

import numpy as np
from numpy.typing import NDArray

from astar_planner.geometry import Floats
from astar_planner.graphs.route_graph import RouteGraph

_ALONG = 0.5  # least cosine between an edge and a step that follows it
_EQUALLY_NEAR = 0.1  # metres
_STEPS_AT_ONCE = 64


def followed_edges(
    graph: RouteGraph,
    is_wanted: NDArray[np.bool_],
    tails: Floats,
    heads: Floats,
    reach: float,
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Pairs of a step and the nearest edge within `reach` metres that it runs along, if wanted."""
    edges = np.flatnonzero((graph.lengths > 0) & is_wanted.any())
    ends = graph.points[np.array([graph.tails[edges], graph.heads[edges]])]
    low, high = ends.min(axis=0) - reach, ends.max(axis=0) + reach
    origins, axes = ends[0] @ (1, 1j), (ends[1] - ends[0]) @ (1, 1j) / graph.lengths[edges]
    pairs = [np.empty((2, 0), np.intp)]
    for first in range(0, len(tails) if len(edges) else 0, _STEPS_AT_ONCE):
        points = np.array([end[first : first + _STEPS_AT_ONCE, :2] for end in (tails, heads)])
        least, most = points.min(axis=(0, 1)), points.max(axis=(0, 1))
        near = np.flatnonzero(((low <= most) & (high >= least)).all(axis=1))
        before, after = ((points @ (1, 1j))[..., None] - origins[near]) / axes[near]
        is_along = (
            (after.real > 1e-6)
            & (before.real < graph.lengths[edges[near]] - 1e-6)
            & ((after - before).real > _ALONG * np.abs(after - before))
        )
        offsets = np.where(is_along, np.abs(before.imag), np.inf)
        limits = np.minimum(
            offsets.min(axis=1, keepdims=True, initial=np.inf) + _EQUALLY_NEAR, reach
        )
        steps, which = np.nonzero((offsets < limits) & is_wanted[edges[near]])
        pairs.append(np.array([first + steps, edges[near[which]]]))
    steps, followed = np.hstack(pairs)
    return steps, followed
