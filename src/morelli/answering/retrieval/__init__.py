"""Finding the evidence for a plan in the description and the sources."""
