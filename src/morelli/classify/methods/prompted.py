"""The radio paper's five strategies, each as a method."""

import logging
from collections.abc import Sequence

from morelli.classify.method_spec import FittedMethod, MethodSpec
from morelli.classify.methods.tuned import adapter_folder
from morelli.classify.prompting.diagram import Diagrams
from morelli.classify.prompting.prompter import Prompter
from morelli.classify.prompting.strategy import (
    EXAMPLES,
    SETTINGS,
    STRATEGIES,
    Strategy,
    strategy_of,
)
from morelli.classify.task import ClassificationTask, Query, Verdict
from morelli.domains import Domain
from morelli.errors import Advice, ModelError, UsageError, advised
from morelli.models import as_model
from morelli.options.classifier import ClassifierOptions

log = logging.getLogger(__name__)


class Prompted:
    """One strategy as a method."""

    biased = (True,)

    def __init__(self, prompter: Prompter, strategy: Strategy) -> None:
        if strategy.temperature and not prompter.model.capabilities.temperature:
            raise ModelError(f"{prompter.model.name} takes no temperature. Leave it out.")
        self._prompter = prompter
        self._strategy = strategy

    def judge(self, queries: Sequence[Query]) -> list[Verdict]:
        return self._prompter.judge([self._prompter.request(self._strategy, q) for q in queries])


def prompter_for(task: ClassificationTask, options: ClassifierOptions, method: str) -> Prompter:
    """With the options' VLM, and a warning if that is an adapter."""
    model = as_model(options.model, options.exact, decide=False)
    if adapter_folder(model):
        problem = f"{model.name} was tuned on one prompt, and `{method}` gives it another."
        log.warning(advised(problem, Advice("{} uses its own.", "method", "lora")))
    return Prompter(task, model, asks_again=True)


def _spec(name: str) -> MethodSpec:
    def build(task: ClassificationTask, options: ClassifierOptions) -> FittedMethod:
        prompter, strategy = prompter_for(task, options, name), strategy_of(options, name)
        model = prompter.model
        if (options.calibrate or options.proportions) and not model.capabilities.scores:
            raise UsageError(f"{model.name} gives no log-probabilities to calibrate. Use `stable`.")
        return FittedMethod(
            Prompted(prompter, strategy),
            model=model,
            picks_examples=True,
            record={"wording": strategy.wording(task.domain).model_dump()},
        )

    def check(options: ClassifierOptions, domain: Domain) -> None:
        is_scored = strategy_of(options, name).scoring(domain) == "score"
        can_calibrate = is_scored and not options.temperature and options.calibrate is not False
        if (options.calibrate or options.proportions) and not can_calibrate:
            raise UsageError(
                "Calibration needs scored labels at temperature 0, "
                "and proportions need calibration."
            )

    return MethodSpec(
        name,
        build,
        used_options=SETTINGS,
        strategy=name,
        uses_vlm=True,
        needs_labels=name in EXAMPLES,
        needs_images=_is_drawn_from_examples if name == "diagram" else name in EXAMPLES,
        calibrates=False,
        check=check,
    )


def _is_drawn_from_examples(task: ClassificationTask) -> bool:
    return not Diagrams(task).is_given


PROMPTED = tuple(map(_spec, STRATEGIES))
