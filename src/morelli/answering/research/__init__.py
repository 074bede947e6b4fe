"""A strong model at work: it plans, calls tools in rounds, writes with quotes, and is checked."""
