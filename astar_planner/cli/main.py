"""Runs a subcommand, and turns its failures into one line and an exit status."""

import io
import os
import sys
import warnings
from collections.abc import Sequence

from astar_planner.cli import check, demo, drive, fleet, plan, race, replay, route, scenario, tour
from astar_planner.cli.arguments import Parser, printable
from astar_planner.errors import MapWarning, PlanningError

DONE, NO_PATH, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130

_EXAMPLES = """\
examples:
  astar-planner demo
  astar-planner plan map.yaml --start 1 2 --goal 8 -3.5 1.57 --plot path.png
  astar-planner tour map.yaml stops.csv --plot round.png
  astar-planner check nav2_params.yaml
  astar-planner drive --gif demo.gif
  astar-planner fleet map.yaml --robots 10 --trips 100 --gif fleet.gif
  astar-planner race map.yaml --planners dijkstra astar jps --gif race.gif
  astar-planner scenario arena.map arena.map.scen --planner jps
  astar-planner route city.osm.pbf --from-point 7.41 43.73 --to-point 7.435 43.75
  astar-planner replay intel.log.gz --gif replay.gif

exit status: 0 done, 1 no path, a failed trip or a mismatch, 2 bad input"""


def main(argv: Sequence[str] | None = None) -> int:
    """The `astar-planner` command."""
    parser = Parser(
        prog="astar-planner",
        description="Plan collision-free paths on occupancy grids. Needs no ROS.",
        epilog=_EXAMPLES,
    )
    subcommands = parser.add_subparsers(title="commands", required=True, dest="command")
    for module in (check, demo, drive, fleet, plan, race, replay, route, scenario, tour):
        module.add_to(subcommands)

    if isinstance(sys.stdout, io.TextIOWrapper):  # an unprintable file name must not raise
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Warnings wait for success, so that a failure is a single line.
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", MapWarning)
            arguments = parser.parse_args(argv)
            arguments.files(arguments).check()
            failure = arguments.run(arguments)
            sys.stdout.flush()
    except PlanningError as error:
        return _fail(NO_PATH, f"no path: {error}")
    except BrokenPipeError:  # as in `| head`; this keeps Python from trying again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return DONE
    except (ValueError, OSError) as error:
        return _fail(BAD_INPUT, f"error: {error}")
    except MemoryError:
        return _fail(BAD_INPUT, "error: the map or graph is too large for this computer's memory")
    except KeyboardInterrupt:
        return _fail(INTERRUPTED, "interrupted")
    if failure:
        return _fail(NO_PATH, failure)
    for warning in caught:
        if warning.category is MapWarning:
            print(f"astar-planner: warning: {printable(str(warning.message))}", file=sys.stderr)
    return DONE


def _fail(status: int, message: str) -> int:
    print("astar-planner:", printable(message), file=sys.stderr)
    return status
