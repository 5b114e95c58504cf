"""Path following, and the collision monitor that can stop it."""
