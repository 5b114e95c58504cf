"""`astar-planner scenario`: every query of a Moving AI scenario, against its published length."""

import argparse
import csv
from pathlib import Path
from statistics import fmean, median
from typing import TYPE_CHECKING, NamedTuple

from astar_planner.assembly import build_costmap, build_planner, planner_name
from astar_planner.cli.arguments import POINT_ROBOT, add_settings, settings_from
from astar_planner.cli.files import CommandFiles, csv_file, writing
from astar_planner.cli.scenario_agents import add_agent_options, run_agents
from astar_planner.errors import PlanningError
from astar_planner.maps.files import user_path
from astar_planner.maps.loading import files_of_map, load_map
from astar_planner.maps.scenarios import ScenarioQuery, read_scenario
from astar_planner.planners.planner import Planner
from astar_planner.settings import Settings

if TYPE_CHECKING:
    from astar_planner.cli.arguments import Subcommands

# With any other setting, costs could not be compared with the published lengths.
_OFFERED_SETTINGS = ("planner", "weight", "heuristic", "initial_weight", "timeout")
_MISMATCHES_SHOWN = 10

_EXAMPLES = """\
examples:
  astar-planner scenario arena.map arena.map.scen
  astar-planner scenario arena.map arena.map.scen --weight 1.5 --csv weighted.csv
  astar-planner scenario maze.map maze-even-1.scen --agents 200 --time-limit 5"""


class _QueryResult(NamedTuple):
    """The columns of the CSV file after the query's own."""

    cost: float | None
    bound: float | None
    expanded: int | None
    milliseconds: float | None
    mismatch: str


def add_to(subcommands: "Subcommands") -> None:
    """Registers the subcommand."""
    parser = subcommands.add_parser(
        "scenario",
        help="run a Moving AI scenario, and compare with its published lengths",
        usage="%(prog)s MAP SCEN [--planner NAME | --agents N] [--csv FILE] [options]",
        description="Plan each query for a point, on uniform cost. A mismatch is no path, or a\n"
        "cost below the published one, or above it by more than the planner's proven bound.",
        epilog=_EXAMPLES,
    )
    parser.add_argument("map", type=user_path, metavar="MAP", help="Moving AI .map")
    parser.add_argument("scenario", type=user_path, metavar="SCEN", help="its .scen file")
    parser.add_argument("--csv", type=csv_file, metavar="FILE", help="write a row for each query")
    add_agent_options(parser)
    add_settings(parser, leave_out=set(Settings.rules()) - set(_OFFERED_SETTINGS))
    parser.set_defaults(run=_run, files=_files)


def _files(arguments: argparse.Namespace) -> CommandFiles:
    return CommandFiles(
        [arguments.scenario, *files_of_map(arguments.map)], {"--csv": arguments.csv}
    )


def _run(arguments: argparse.Namespace) -> str | None:
    if arguments.agents is not None:
        run_agents(arguments)
        return None
    if arguments.time_limit is not None:
        raise ValueError("--time-limit needs --agents")
    return _run_queries(arguments)


def _run_queries(arguments: argparse.Namespace) -> str | None:
    from tqdm import tqdm  # imported late, so that the other commands start faster

    settings = settings_from(arguments, Settings, POINT_ROBOT | {"cost_weight": 0, "smooth": False})
    grid = load_map(arguments.map)
    queries = read_scenario(arguments.scenario, grid)
    table: Path | None = arguments.csv
    planner = build_planner(build_costmap(grid, settings), settings, replans=False)
    results = [
        _answer(planner, query, settings.timeout)
        for query in tqdm(queries, unit="query", leave=False, disable=None)
    ]

    if table:
        with writing(table), table.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow([*ScenarioQuery._fields[:-1], *_QueryResult._fields])
            writer.writerows(
                [*query[:-1], *result] for query, result in zip(queries, results, strict=True)
            )
    name = planner_name(planner.costmap.robot, settings, replans=False)
    print(_summary(name, queries, results) + (f"\nTable: {table}" if table else ""))
    count = sum(bool(result.mismatch) for result in results)
    return f"{count:,} of {len(queries):,} queries do not match" if count else None


def _answer(planner: Planner, query: ScenarioQuery, timeout: float) -> _QueryResult:
    grid = planner.costmap.grid
    try:
        plan = planner.plan(*query.endpoints_on(grid), timeout=timeout)
    except PlanningError as error:
        return _QueryResult(None, None, None, None, f"no path: {error}")
    cost, mismatch = plan.cost / grid.resolution, ""
    bound = None if planner.uses_heading else plan.bound  # a lattice's is not for the grid
    if bound and cost < query.optimum - query.rounding:
        mismatch = "shorter than published"
    elif bound and cost > bound * (query.optimum + query.rounding):
        mismatch = "longer than published" if bound == 1 else "beyond its bound"
    return _QueryResult(cost, bound, plan.expanded, round(1e3 * plan.seconds, 4), mismatch)


def _summary(name: str, queries: list[ScenarioQuery], results: list[_QueryResult]) -> str:
    pairs = list(zip(queries, results, strict=True))
    wrong = [(query, result) for query, result in pairs if result.mismatch]
    lines = [f"{name}: {len(queries):,} queries, {len(wrong):,} mismatches."]
    for query, result in wrong[:_MISMATCHES_SHOWN]:
        costs = "" if result.cost is None else f": {result.cost:.6g} against {query.optimum:g}"
        lines.append(f"  line {query.line}: {result.mismatch}{costs}")
    ratios = [
        result.cost / query.optimum for query, result in pairs if result.cost and query.optimum
    ]
    columns: dict[str, tuple[list[float], str]] = {
        "Cost / published": (ratios, ".4f"),
        "Expansions": ([r.expanded for r in results if r.expanded is not None], ",.0f"),
        "Milliseconds": ([r.milliseconds for r in results if r.milliseconds is not None], ".3f"),
    }
    lines.append(f"\n{'':18}{'mean':>12}{'median':>12}{'most':>12}")
    for label, (values, style) in columns.items():
        if values:
            figures = fmean(values), median(values), max(values)
            lines.append(f"{label:18}" + "".join(f"{value:>12{style}}" for value in figures))
    return "\n".join(lines)
