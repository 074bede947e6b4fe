"""Errors with their intervals, paired tests and calibration."""

from morelli.stats.performance import (
    ErrorRate,
    Performance,
    error_rate,
    paired_interval,
    paired_test,
    performance,
)

__all__ = [
    "ErrorRate",
    "Performance",
    "error_rate",
    "paired_interval",
    "paired_test",
    "performance",
]
