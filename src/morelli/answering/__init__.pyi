from .checking.drafts import CheckedClaim as CheckedClaim
from .checking.drafts import check as check
from .checking.drafts import check_all as check_all
from .pipeline import ask as ask
from .planning.plan import Plan as Plan
from .planning.plan import PlanStep as PlanStep
from .results import Answer as Answer
