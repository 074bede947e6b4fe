"""Results as one self-contained HTML file."""

from morelli.report.page import FORMATS, answer_as_html, write_findings, write_report
from morelli.report.sources import plot_reasons

__all__ = ["FORMATS", "answer_as_html", "plot_reasons", "write_findings", "write_report"]
