"""The training loop that adapters and encoders share: seeded, resumable, and on any device."""

import json
import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from morelli.batch import track
from morelli.classify.tuning.cards import Epoch, TrainingRun
from morelli.errors import Advice, ModelError
from morelli.files import write_atomically
from morelli.hashing import digest
from morelli.models.hardware import best_dtype
from morelli.models.memory import explaining_lack_of_memory
from morelli.models.placement import best_device

log = logging.getLogger(__name__)

StateDict = dict[str, torch.Tensor]
SECONDS_BETWEEN_CHECKPOINTS = 20
WARM_UP = 0.3  # of the steps


@dataclass(frozen=True)
class Schedule:
    """How long and how fast a network learns, and which epoch is kept."""

    epochs: int
    batch: int
    rate: float  # at its peak
    decay: float = 0.01
    # Which weights are kept: the "last", those at the lowest "validation" loss, or those at the
    # "first-minimum" of the training loss.
    stop: str = "last"
    patience: int = 10  # epochs without a lower validation loss, after which training ends
    least_epoch: int = 0  # images; a smaller set is gone through several times in an epoch

    def views(self, images: int) -> int:
        """How many are shown in all, at most."""
        return self.epochs * max(images, self.least_epoch)


def accelerator() -> Any:
    precision = {torch.bfloat16: "bf16", torch.float16: "fp16"}
    device = best_device()
    dtype = best_dtype(device, exact=False)
    return Accelerator(
        mixed_precision=precision[dtype] if device == "cuda" else "no",
        cpu=device == "cpu",
    )


@contextmanager
def seeded(*seed: object) -> Iterator[None]:
    """Leaves the caller's random numbers as they were."""
    with torch.random.fork_rng([torch.cuda.current_device()] if best_device() == "cuda" else []):
        torch.manual_seed(int(digest(*seed)[:15], 16))
        yield


@explaining_lack_of_memory()
def train(
    learner: torch.nn.Module,
    rows: Sequence[int],
    schedule: Schedule,
    *,
    seed: object,
    checkpoint: Path,
    name: str,
    validate: Callable[[], float] | None = None,
    classes: Sequence[int] | None = None,
) -> TrainingRun:
    """`learner(rows)` gives a batch's loss. It is left with the weights that the schedule keeps.

    Each epoch has its own seed, so a run that resumes from `checkpoint` equals an unbroken one.
    With each row's class in `classes`, every batch holds the classes in their proportions.
    """
    runner = accelerator()
    trainable = [p for p in learner.to(runner.device).parameters() if p.requires_grad]
    plain = torch.optim.AdamW(trainable, schedule.rate, weight_decay=schedule.decay, fused=True)
    history, kept = _resume(checkpoint, learner, plain)
    wrapped, optimiser = runner.prepare(learner, plain)
    size = schedule.batch * runner.num_processes
    steps = math.ceil(max(len(rows), schedule.least_epoch) / size)
    saved = time.monotonic()

    def run_epoch(epoch: int) -> Iterator[torch.Tensor]:
        with seeded(seed, epoch):
            rounds = [
                _shuffled(len(rows), classes) for _ in range(math.ceil(steps * size / len(rows)))
            ]
        for step, batch in enumerate(torch.cat(rounds).split(size)[:steps]):
            progress = (epoch * steps + step + 0.5) / (schedule.epochs * steps)
            share = _one_cycle(progress)
            for group in optimiser.param_groups:
                group.update(lr=schedule.rate * share, betas=(0.95 - 0.1 * share, 0.999))
            own = batch[runner.process_index :: runner.num_processes].tolist()
            loss = wrapped([rows[n] for n in own])
            runner.backward(loss)
            runner.clip_grad_norm_(trainable, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            yield loss.detach()

    left = [] if _should_stop(history, schedule) else range(len(history), schedule.epochs)
    for epoch in track(left, f"Epochs of {name}", len(left)):
        learner.train()
        with seeded(seed, epoch, runner.process_index):
            loss = float(runner.reduce(torch.stack(list(run_epoch(epoch))).mean(), "mean"))
        if not math.isfinite(loss):
            checkpoint.unlink(missing_ok=True)
            advice = Advice("Try a lower {}.", "rate")
            raise ModelError(f"The loss became {loss} in epoch {epoch + 1}.", advice)
        learner.eval()
        held_out = None
        if validate:
            with torch.no_grad():
                held_out = float(runner.reduce(torch.tensor(validate()).to(runner.device), "mean"))
        history.append(Epoch(loss, held_out))
        log.debug("%s, %d: %s", name, epoch + 1, history[-1])
        if schedule.stop != "last" and best_epoch(history, schedule.stop) == epoch:
            kept = _state(learner)
        done = epoch + 1 == schedule.epochs or _should_stop(history, schedule)
        due = done or time.monotonic() - saved >= SECONDS_BETWEEN_CHECKPOINTS
        if due and runner.is_main_process:
            _save(
                file=checkpoint,
                history=history,
                now=_state(learner),
                kept=kept,
                optimiser=None if done else plain,
            )
            saved = time.monotonic()
        if done:
            break
    runner.unwrap_model(wrapped, keep_fp32_wrapper=False)
    learner.load_state_dict(kept, strict=False)
    learner.eval()
    return TrainingRun(name, history, kept=best_epoch(history, schedule.stop) + 1)


def _shuffled(count: int, classes: Sequence[int] | None) -> torch.Tensor:
    order = torch.randperm(count)
    if classes is None:
        return order
    targets, place = torch.tensor(classes)[order], torch.zeros(count)
    for own in (targets == target for target in targets.unique()):
        size = int(own.sum())
        place[own] = (torch.arange(size) + 0.5) / size
    return order[place.argsort(stable=True)]


def best_epoch(history: Sequence[Epoch], stop: str) -> int:
    """Counted from 0."""
    last = len(history) - 1
    if stop == "validation":
        return min(range(len(history)), key=lambda n: history[n].validation or 0)
    if stop == "first-minimum":
        return next((n for n in range(last) if history[n + 1].loss > history[n].loss), last)
    return last


def _should_stop(history: Sequence[Epoch], schedule: Schedule) -> bool:
    wait = schedule.patience if schedule.stop == "validation" else 1
    return bool(history) and len(history) - 1 - best_epoch(history, schedule.stop) >= wait


def _one_cycle(progress: float) -> float:
    """The share of the peak rate. As a function of progress, it has no state to resume."""
    if progress < WARM_UP:
        return 0.04 + 0.48 * (1 - math.cos(math.pi * progress / WARM_UP))
    return (1 + math.cos(math.pi * (progress - WARM_UP) / (1 - WARM_UP))) / 2


def _state(learner: torch.nn.Module) -> StateDict:
    frozen = {n for n, p in learner.named_parameters(remove_duplicate=False) if not p.requires_grad}
    state = learner.state_dict()
    return {n: t.cpu().contiguous().clone() for n, t in state.items() if n not in frozen}


def _save(
    file: Path, history: list[Epoch], now: StateDict, kept: StateDict, optimiser: Any
) -> None:
    parts = {"now": now, "kept": kept}
    if optimiser:
        parts |= {str(n): moments for n, moments in optimiser.state_dict()["state"].items()}
    tensors = {f"{p}/{n}": t.cpu().contiguous() for p, ts in parts.items() for n, t in ts.items()}
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, save(tensors, {"history": json.dumps([asdict(e) for e in history])}))


def _resume(file: Path, learner: torch.nn.Module, optimiser: Any) -> tuple[list[Epoch], StateDict]:
    if not file.is_file():
        return [], {}
    parts: dict[str, StateDict] = {}
    try:
        with safe_open(file, "pt") as stored:
            history = [Epoch(**epoch) for epoch in json.loads(stored.metadata()["history"])]
            for key in stored.keys():  # noqa: SIM118
                part, _, name = key.partition("/")
                parts.setdefault(part, {})[name] = stored.get_tensor(key).clone()
    except SafetensorError:
        log.warning("The checkpoint %s is damaged, so training starts again.", file)
        return [], {}
    learner.load_state_dict(parts.pop("now"), strict=False)
    kept = parts.pop("kept", {})
    if parts:
        log.info("Resuming after epoch %d.", len(history))
        # The fused optimiser needs each moment laid out in memory as its parameter is.
        weights = optimiser.param_groups[0]["params"]
        state = {
            int(n): {
                name: torch.empty_like(weights[int(n)]).copy_(t) if name != "step" else t
                for name, t in moments.items()
            }
            for n, moments in parts.items()
        }
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return history, kept
