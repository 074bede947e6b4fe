"""Results as one self-contained HTML file."""

from morelli.report.page import FORMATS, write_report

__all__ = ["FORMATS", "write_report"]
