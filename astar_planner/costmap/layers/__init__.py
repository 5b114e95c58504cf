"""The layers of a costmap: the map, sensed obstacles, keep-out zones, and their inflation."""
