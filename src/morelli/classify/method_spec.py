"""How a method describes itself to `Classifier`. CONTRIBUTING.md shows a whole new method."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from morelli.classify.task import ClassificationTask, Method
from morelli.classify.tuning.cards import Card
from morelli.domains import Domain
from morelli.models import Model
from morelli.models.encoders import Encodes
from morelli.options.classifier import ClassifierOptions


@dataclass(frozen=True)
class FittedMethod:
    """A method that is ready to judge. Most need to say no more than that."""

    method: Method
    _: KW_ONLY
    model: Model | None = None  # any VLM that it calls
    card: Card | None = None  # of a tuned model
    unseen: list[int] | None = None  # the examples that it has not learned; None for all
    picks_examples: bool = False  # then a verdict with no examples is not given the nearest
    space: Encodes | None = None  # its own, where it does not go by the general encoder's
    # Of a tuned model: its parts, each with the examples that it has never seen in any form.
    blind: Callable[[], list[tuple[Method, list[int]]]] | None = None
    record: Mapping[str, Any] = field(default_factory=dict)  # what else its labels depend on


@dataclass(frozen=True)
class MethodSpec:
    """What `--method NAME` stands for."""

    name: str
    build: Callable[[ClassificationTask, ClassifierOptions], FittedMethod]
    _: KW_ONLY
    used_options: tuple[str, ...] = ()  # among `strategy.SETTINGS`; giving another is warned of
    strategy: str = "knn"  # whose wordings `prompt` counts
    uses_vlm: bool = False
    is_tuned: bool = False  # `tune` has to be run first
    finds_hosts: bool = False  # by itself, so that it is not shown the centre of light
    needs_labels: bool = True  # otherwise the domain's classes can serve
    # Whether it looks at the labelled images as it judges, and not only at their vectors.
    needs_images: bool | Callable[[ClassificationTask], bool] = True
    calibrates: bool = True  # unless the user says otherwise
    parts: Mapping[str, list[int]] = field(default_factory=dict)  # terms to report alone, by name
    check: Callable[[ClassifierOptions, Domain], None] | None = None  # refuses bad options

    @property
    def takes_any_vlm(self) -> bool:
        """Whether `model` is a VLM to prompt, and not an adapter or of no use."""
        return self.uses_vlm and not self.is_tuned
