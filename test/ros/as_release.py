"""Runs a node with the `nav2_msgs` of another release, whose shapes are in `nav2_shapes`.

python as_release.py RELEASE EXECUTABLE [ARGUMENTS]
"""

import runpy
import sys

import nav2_msgs.action
import nav2_msgs.msg
import nav2_msgs.srv

# What differs from Jazzy. None is a type that the release lacks.
DIFFERENCES = {
    "jazzy": {},
    "humble": {
        "action.ComputePathToPose": "HumbleToPose",
        "action.ComputePathThroughPoses": "HumbleThroughPoses",
        "msg.CostmapUpdate": None,
        "srv.ClearCostmapAroundPose": None,
        "srv.GetCost": None,
    },
    "kilted": {
        "action.ComputePathThroughPoses": "KiltedThroughPoses",
        "srv.IsPathValid": "KiltedIsPathValid",
        "srv.ClearCostmapAroundPose": None,
        "srv.GetCost": None,
        "srv.GetCosts": "GetCosts",
    },
    "lyrical": {
        "action.ComputePathToPose": "LyricalToPose",
        "action.ComputePathThroughPoses": "LyricalThroughPoses",
        "srv.IsPathValid": "LyricalIsPathValid",
        "srv.ClearEntireCostmap": "LyricalClearEntire",
        "srv.ClearCostmapAroundRobot": "LyricalClearRegion",
        "srv.ClearCostmapExceptRegion": "LyricalClearRegion",
        "srv.ClearCostmapAroundPose": "LyricalClearAroundPose",
        "srv.GetCost": None,
        "srv.GetCosts": "GetCosts",
    },
}


def type_in(release, path):
    kind, name = path.split(".")
    if path not in DIFFERENCES[release]:
        return getattr(getattr(nav2_msgs, kind), name)
    shape = DIFFERENCES[release][path]
    return shape and getattr(getattr(__import__(f"nav2_shapes.{kind}"), kind), shape)


if __name__ == "__main__":
    release, executable = sys.argv[1:3]
    for path in DIFFERENCES[release]:
        kind, name = path.split(".")
        if shape := type_in(release, path):
            setattr(getattr(nav2_msgs, kind), name, shape)
        else:
            delattr(getattr(nav2_msgs, kind), name)
    runpy.run_module(f"astar_planner.ros.{executable}", run_name="__main__")
