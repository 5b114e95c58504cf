"""Trains a small network as the heuristic of weighted A* on the fifteen puzzle.

python learned_heuristic.py                                    a glimpse: too little training to win
python learned_heuristic.py korf100.txt korf100_optimal.txt    full training, and those positions

The first file is as for fifteen_puzzle.py. Each line of the second is a number and its optimum.
"""

import sys
import time
from itertools import pairwise

import fifteen_puzzle as puzzle
import numpy as np
from fifteen_puzzle import SOLVED, manhattan, moves

from astar_planner.graphs import astar

FULL_TRAINING = 16_000  # steps
RUNS = {"Manhattan": (2,), "patterns": (2, 1.5), "learned": (2, 1.5, 1.2)}  # A*'s weights
TILES = np.arange(16)
ONE_HOT = np.eye(16, dtype=np.float32)
DISTANCES = np.array(puzzle.DISTANCE, np.float32) * (TILES > 0)[:, None]  # the blank is free
SQUARES_BESIDE = np.array([(2 * each)[:4] for each in puzzle.BESIDE], np.int8)  # padded by repeats


class Network:
    """A multilayer perceptron that predicts the moves needed beyond the Manhattan distance."""

    def __init__(self, sizes: tuple[int, ...] = (256, 128, 32, 1)) -> None:
        rng = np.random.default_rng(0)
        self.weights = [rng.normal(0, m**-0.5, (m, n)).astype("f4") for m, n in pairwise(sizes)]
        self.moments = [np.zeros((2, *each.shape), "f4") for each in self.weights]

    def activations(self, states: np.ndarray) -> list[np.ndarray]:
        layers = [ONE_HOT.take(states, axis=0).reshape(*states.shape[:-1], 256)]
        for weights in self.weights[:-1]:
            layers.append(np.maximum(layers[-1] @ weights, 0))
        return [*layers, layers[-1] @ self.weights[-1]]

    def cost_to_go(self, states: np.ndarray) -> np.ndarray:
        lower_bound = DISTANCES[TILES, states].sum(axis=-1)
        return lower_bound + self.activations(states)[-1][..., 0].clip(0) * (lower_bound > 0)

    def heuristic(self, state: tuple[int, ...]) -> float:
        """`cost_to_go` for one state, in fewer calls to NumPy."""
        extra = self.activations(np.array(state))[-1].item()
        return 0 if state == SOLVED else manhattan(state) + max(extra, 0)

    def fit(self, states: np.ndarray, costs: np.ndarray, rate: float) -> None:
        """One step of Adam, without its bias correction, on the squared error."""
        *layers, predicted = self.activations(states)
        error = predicted - (costs - DISTANCES[TILES, states].sum(axis=-1))[:, None]
        for index in reversed(range(len(layers))):
            weights, (mean, square) = self.weights[index], self.moments[index]
            gradient = layers[index].T @ error
            if index:
                error = error @ weights.T * (layers[index] > 0)
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weights -= rate * mean / (np.sqrt(square) + 1e-6)


def slide(states: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Moves each state's blank to its square."""
    moved = np.where(states == squares[:, None], states[:, :1], states)
    moved[:, 0] = squares
    return moved


def training_batches(count: int, size: int = 200) -> np.ndarray:
    """The states of `count` random walks from the goal, each of `size` moves, shuffled."""
    rng, steps = np.random.default_rng(1), [np.tile(np.array(SOLVED, np.int8), (count, 1))]
    for _ in range(size):
        steps.append(slide(steps[-1], SQUARES_BESIDE[steps[-1][:, 0], rng.integers(4, size=count)]))
    return np.concatenate(steps[1:])[rng.permutation(count * size)].reshape(count, size, 16)


def train(steps: int) -> Network:
    """Approximate value iteration: a state costs one move more than its best successor."""
    network = Network()
    for step, states in enumerate(training_batches(steps)):
        successors = slide(states.repeat(4, axis=0), SQUARES_BESIDE[states[:, 0]].ravel())
        costs = 1 + network.cost_to_go(successors).reshape(-1, 4).min(axis=1)
        network.fit(states, costs, rate=3e-3 * (1 - step / steps))
    return network


def main(positions_file: str | None = None, optima_file: str | None = None) -> None:
    heuristics = {"Manhattan": manhattan, "patterns": puzzle.pattern_database()}
    if positions_file and optima_file:
        positions = dict(puzzle.positions_in(positions_file, ()))
        optima = {str(number): cost for number, cost in np.loadtxt(optima_file, int, ndmin=2)}
    elif positions_file:
        sys.exit(__doc__)
    else:
        positions = {"own": puzzle.scrambled()}
        optima = {"own": astar(positions["own"], SOLVED, moves, heuristics["patterns"]).cost}
    began = time.process_time()
    heuristics["learned"] = train(FULL_TRAINING if positions_file else 500).heuristic
    print(f"trained in {time.process_time() - began:.0f} s; the means are:")
    for name, heuristic in heuristics.items():
        for weight in RUNS[name]:
            began = time.process_time()
            found = {n: astar(at, SOLVED, moves, heuristic, weight) for n, at in positions.items()}
            seconds = (time.process_time() - began) / len(found)
            expanded = np.mean([solution.expanded for solution in found.values()])
            excess = np.mean([found[number].cost / optima[number] - 1 for number in found])
            print(
                f"{name:10} weight {weight:<4}{expanded:9,.0f} expansions"
                f"{excess:7.1%} too long{1e3 * seconds:6.0f} ms"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
