"""Routes across Andorra, against NetworkX and against our own Dijkstra."""

import math
import time
import tracemalloc
from contextlib import suppress
from pathlib import Path

import networkx
import numpy as np
from measuring import print_table

from astar_planner import NoPathError
from astar_planner.graphs import load_graph, make_router
from astar_planner.graphs.routers import ROUTERS

PAIRS = 300


def mean_time(find, pairs) -> float:
    """Milliseconds, in one pass, so that no query finds its own last run in the cache."""
    began = time.thread_time()
    for pair in pairs:
        find(*pair)
    return 1e3 * (time.thread_time() - began) / len(pairs)


def networkx_time(graph, pairs) -> float:
    """With the same heuristic, worked out as quickly as Python can."""
    peer, positions = (
        networkx.DiGraph(),
        dict(zip(graph.ids, map(tuple, graph.positions.tolist()), strict=True)),
    )
    ids = np.array(graph.ids)
    edges = zip(
        ids[graph.tails].tolist(), ids[graph.heads].tolist(), graph.costs.tolist(), strict=True
    )
    peer.add_weighted_edges_from(edges)

    def find(start, goal):
        return networkx.astar_path(
            peer, start, goal, lambda a, b: math.dist(positions[a], positions[b])
        )

    return mean_time(find, pairs)


def print_tables(shared: Path) -> None:
    graph = load_graph(shared / "data" / "graphs" / "roads" / "andorra.osm.gz")
    rng, plain, pairs = np.random.default_rng(0), make_router("dijkstra", graph), []
    while len(pairs) < PAIRS:
        with suppress(NoPathError):
            pair = [graph.ids[index] for index in rng.integers(len(graph.ids), size=2)]
            plain.route(*pair)
            pairs.append(pair)
    peer_time, rows = networkx_time(graph, pairs), []
    plain_time = min(mean_time(plain.route, pairs) for _ in range(3))
    for name in ROUTERS:
        preparation = mean_time(make_router, [(name, graph)])
        tracemalloc.start()
        router = make_router(name, graph)
        kept, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        ours = min(mean_time(router.route, pairs) for _ in range(3))
        with_ids = min(
            mean_time(lambda *pair, r=router: r.route(*pair).nodes, pairs) for _ in range(3)
        )
        rows.append(
            {
                "search": name,
                "mean ms": f"{ours:.3f}",
                "with the list of ids": f"{with_ids:.3f}",
                "times NetworkX": f"{peer_time / ours:,.0f}",
                "times dijkstra": f"{plain_time / ours:.1f}",
                "expansions": f"{np.mean([router.route(*pair).expanded for pair in pairs]):,.0f}",
                "preparation ms": f"{preparation:.0f}",
                "MB, kept / peak": f"{kept / 1e6:.1f} / {peak / 1e6:.1f}",
            }
        )
    size = f"{len(graph.ids):,} nodes, {len(graph.tails):,} edges"
    print_table(f"Andorra ({size}); NetworkX's astar_path takes {peer_time:.1f} ms", rows)
