"""`astar-planner scenario --agents`: a scenario's first queries, as robots that move at once."""

import argparse
import csv

from astar_planner.cli.arguments import Parser, chosen_in, option_for
from astar_planner.cli.files import writing
from astar_planner.fleet.mapf.solution import MapfSolution
from astar_planner.fleet.mapf.solver import TIME_LIMIT, solve
from astar_planner.maps.grid_map import GridMap
from astar_planner.maps.loading import load_map
from astar_planner.maps.scenarios import ScenarioQuery, read_scenario
from astar_planner.settings import Rule, Settings

_DEFAULT_TIME_LIMIT = 10.0


def add_agent_options(parser: Parser) -> None:
    """Adds `--agents` and `--time-limit`."""
    group = parser.add_argument_group("multi-agent path finding")
    group.add_argument(
        "--agents", metavar="N", help="move the first N queries' robots at once, with no conflict"
    )
    group.add_argument(
        "--time-limit",
        metavar="S",
        help=f"seconds in which to improve the solution; 0 stops at the first "
        f"(default: {_DEFAULT_TIME_LIMIT:g})",
    )


def run_agents(arguments: argparse.Namespace) -> None:
    """Solves, and prints the costs. Errors count the robots from 0, in the file's order."""
    chosen = chosen_in(arguments, Settings)
    timeout = chosen.pop("timeout", None)
    if chosen:
        raise ValueError(f"{option_for(next(iter(chosen)))} cannot be used with --agents")
    time_limit = TIME_LIMIT.parse("--time-limit", arguments.time_limit or _DEFAULT_TIME_LIMIT)
    grid = load_map(arguments.map)
    queries = read_scenario(arguments.scenario, grid)
    count = Rule("", int, limits=(1, len(queries))).parse("--agents", arguments.agents)
    queries = queries[:count]
    solution = solve(
        GridMap(grid.data[::-1]),  # so that an error names a cell as the file does
        [(query.start_x, query.start_y) for query in queries],
        [(query.goal_x, query.goal_y) for query in queries],
        time_limit,
        timeout=timeout,
    )
    if table := arguments.csv:
        with writing(table), table.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow([*ScenarioQuery._fields[:-2], "cost"])
            writer.writerows(
                [*query[:-2], cost] for query, cost in zip(queries, solution.costs, strict=True)
            )
    print(_summary(solution) + (f"\nTable: {table}" if table else ""))


def _summary(solution: MapfSolution) -> str:
    count, bound = len(solution.costs), solution.lower_bound
    lines = [
        f"{count:,} agent{'s' * (count != 1)}, makespan {solution.makespan:,}, "
        f"lower bound {bound:,}.",
        f"\n{'':18}{'sum of costs':>14}{'/ bound':>10}{'seconds':>10}",
    ]
    best = "Optimal solution" if solution.is_optimal else "Best solution"
    for label, cost, seconds in (
        ("First solution", solution.first_sum_of_costs, solution.first_seconds),
        (best, solution.sum_of_costs, solution.seconds),
    ):
        lines.append(f"{label:18}{cost:>14,}{cost / bound if bound else 1:>10.4f}{seconds:>10.3f}")
    return "\n".join(lines)
