"""Finding an isolated source whose position is only roughly known."""
