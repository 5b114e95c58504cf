"""The parts of `fleet_node`, which leads many robots on one floor."""
