"""From a question to self-contained steps, each with the evidence that it needs."""
