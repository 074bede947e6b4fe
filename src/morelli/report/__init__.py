"""Results as one self-contained HTML file."""

from morelli.report.page import FORMATS, answer_as_html, write_findings, write_report

__all__ = ["FORMATS", "answer_as_html", "write_findings", "write_report"]
