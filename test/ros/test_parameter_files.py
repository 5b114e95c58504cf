"""Parameter files as people save them, through ROS's own parser."""

import harness  # skips this file where there is no ROS
import numpy as np

from astar_planner.params.verbatim_yaml import read_sections, saved

start_planner = harness.start_planner

TYPED = """\
# Réglages
/**:
  ros__parameters:
    planner: Theta
    robot_radius: "0.3"\t# metres
    footprint: []
    footprint_padding: 5e-2
    inflation_radius: 1
    allow_unknown: True
    smooth_path: "false"
"""


def test_a_file_from_windows_with_quotes_and_capitals(start_planner, tmp_path):
    (path := tmp_path / "mes paramètres.yaml").write_text(TYPED, "utf-8-sig", newline="\r\n")
    planner = start_planner("--params-file", str(path))
    data = np.zeros((60, 60), np.int8)
    data[30, 30] = 100
    planner.set_initial_pose(0.5, 0.5, 0)
    planner.set_map(data)
    planner.status_with("to plan with theta")
    row = np.array(planner.costmaps[-1].data).reshape(60, 60)[30, 30:]
    assert (row[6], row[8] < 99, row[19] > 0, row[22]) == (99, True, True, 0)
    # `ros2 param set` sends 5e-2 as text.
    assert planner.set_parameter("robot_radius", "5e-2").successful


def test_ros_reads_a_rewritten_copy_as_it_reads_the_file(tmp_path):
    values = ["5e-2", '"5e-2"', "y", '"y"', "010", "1_000", "1:30", "~", "!!str 1", "[a, 'é']"]
    head = "/**:\n  ros__parameters:\n"
    text = "".join(f"{head}    p{number}: {value}\n" for number, value in enumerate(values))
    (path := tmp_path / "a.yaml").write_text(text, "utf-8")
    if not harness.rclpy.ok():
        harness.rclpy.init()

    def as_ros_reads(file):
        node = harness.rclpy.create_node(
            "reader",
            cli_args=["--ros-args", "--params-file", str(file)],
            automatically_declare_parameters_from_overrides=True,
        )
        found = [node.get_parameter(f"p{number}").value for number in range(len(values))]
        node.destroy_node()
        return found

    expected = [0.05, "5e-2", True, "y", 8, "1_000", "1:30", "~", "1", ["a", "é"]]
    assert as_ros_reads(path) == as_ros_reads(saved(read_sections(path))) == expected
