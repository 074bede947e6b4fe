"""Errors with their intervals."""

from morelli.stats.performance import ErrorRate, Performance, error_rate, performance

__all__ = ["ErrorRate", "Performance", "error_rate", "performance"]
