"""The radio paper's prompts: building them, sending them, and reading the replies."""
