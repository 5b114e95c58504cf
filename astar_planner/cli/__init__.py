"""The `astar-planner` command: one module a subcommand."""
