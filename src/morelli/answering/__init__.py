"""Planned answers whose claims are cited and checked (A-MAR, and what measures better)."""

from morelli.answering.asking import ask, explain
from morelli.answering.plan import Plan, PlanStep
from morelli.answering.results import Answer

__all__ = ["Answer", "Plan", "PlanStep", "ask", "explain"]
