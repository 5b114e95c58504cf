"""Keeps a costmap up to date from maps, masks and sensor topics."""
