"""Solves the fifteen puzzle with IDA*: Manhattan distance against an additive pattern database.

python fifteen_puzzle.py                            a position of its own
python fifteen_puzzle.py korf100.txt 12 55 79       those of a file, whose lines are a number and
                                                    16 tiles; the blank is 0, and belongs first
"""

import random
import sys
import time
from collections import deque
from operator import itemgetter
from pathlib import Path

from astar_planner.graphs import ida_star

# A state holds each tile's square, the blank's first.
SOLVED = tuple(range(16))
PATTERNS = [(1, 2, 3), (4, 5, 8, 12), (6, 7, 10, 11), (9, 13, 14, 15)]
DISTANCE = [[abs(a // 4 - b // 4) + abs(a % 4 - b % 4) for b in SOLVED] for a in SOLVED]
BESIDE = [[b for b in SOLVED if DISTANCE[a][b] == 1] for a in SOLVED]


def moves(state):
    for square in BESIDE[state[0]]:
        moved = list(state)
        moved[0], moved[state.index(square)] = square, state[0]
        yield tuple(moved), 1


def manhattan(state):
    return sum(DISTANCE[tile][state[tile]] for tile in range(1, 16))


def pattern_table(tiles):
    """For each placement of those tiles, the fewest moves of theirs that reach the goal.

    Other tiles' moves are free, so the tables of patterns that share no tile may be added up
    (Korf and Felner, "Disjoint pattern database heuristics", 2002).
    """
    table, seen, queue = {}, set(), deque([(tiles, 0, 0)])
    while queue:
        squares, blank, count = queue.popleft()
        if (squares, blank) in seen:
            continue
        seen.add((squares, blank))
        table.setdefault(squares, count)
        for square in BESIDE[blank]:
            if square in squares:
                moved = tuple(blank if each == square else each for each in squares)
                queue.append((moved, square, count + 1))
            elif (squares, square) not in seen:
                queue.appendleft((squares, square, count))
    return table


def pattern_database():
    tables = [(itemgetter(*tiles), pattern_table(tiles)) for tiles in PATTERNS]
    return lambda state: sum(table[squares_in(state)] for squares_in, table in tables)


def scrambled():
    state, rng = SOLVED, random.Random(3)
    for _ in range(120):
        state, _ = rng.choice(list(moves(state)))
    return state


def is_solvable(state):
    """Each move swaps two things, and takes the blank one square on."""
    swaps = sum(a > b for index, a in enumerate(state) for b in state[index + 1 :])
    return swaps % 2 == DISTANCE[0][state[0]] % 2


def positions_in(path, numbers):
    rows = (line.split() for line in Path(path).read_text(encoding="utf-8-sig").splitlines())
    boards = {row[0]: row[1:] for row in rows if row}
    for number in numbers or boards:
        board = boards.get(number, [])
        if sorted(board) != sorted(map(str, SOLVED)):
            sys.exit(f"{path} has no position {number} with the tiles 0 to 15")
        if not is_solvable(state := tuple(board.index(str(tile)) for tile in SOLVED)):
            sys.exit(f"position {number} cannot be solved")
        yield number, state


def main(path=None, *numbers):
    positions = list(positions_in(path, numbers)) if path else [("scrambled", scrambled())]
    heuristics = {"Manhattan": manhattan, "patterns": pattern_database()}
    for number, state in positions:
        for name, heuristic in heuristics.items():
            began = time.perf_counter()
            solution = ida_star(state, SOLVED, moves, heuristic)
            print(
                f"{number}: {solution.cost} moves by {name:10}{solution.expanded:>10,} expansions"
                f"{time.perf_counter() - began:7.1f} s"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
