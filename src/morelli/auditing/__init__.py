"""How much labels and answers depend on how the model was asked."""

from morelli.auditing.answers import AnswerAudit, audit_questions
from morelli.auditing.grid import PRESETS, Grid
from morelli.auditing.results import Audit
from morelli.auditing.robustness import MethodAudit, audit_method
from morelli.auditing.sweep import audit

__all__ = [
    "PRESETS",
    "AnswerAudit",
    "Audit",
    "Grid",
    "MethodAudit",
    "audit",
    "audit_method",
    "audit_questions",
]
