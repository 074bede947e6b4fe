"""Passages, the knowledge graph, vectors, and search over them."""
