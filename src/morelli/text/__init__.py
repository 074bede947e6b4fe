"""Words, sentences and names, with no model and no collection."""
