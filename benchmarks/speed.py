"""The local runtime against a plain transformers loop, as ratios from one run.

    python benchmarks/speed.py WORK_FOLDER [--sample 104]

Morelli's whole command labels all 104 MiraBest test images. The plain loop costs the same for
every image, so it is timed on `--sample` of them and scaled; its start-up is timed whole.
Needs Linux or macOS. llama.cpp is run too if `llama-bench` is on the path.
"""

import argparse
import csv
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llama_peer
import torch
from PIL import Image
from plain_loop import Clock, PlainLoop
from shared import DATA, collection, hardware
from transformers import AutoImageProcessor, AutoModel

import morelli
from morelli.classify.prompting.prompter import Prompter
from morelli.classify.prompting.strategy import ORDERS, Strategy
from morelli.classify.task import ClassificationTask
from morelli.images import Picture, read_image
from morelli.models import Decoding, user
from morelli.models.defaults import DEFAULT_VLM
from morelli.options.classifier import ClassifierOptions

TEST = DATA / "mirabest/test.csv"
ROWS = list(csv.DictReader(TEST.read_text(encoding="utf-8").splitlines()))
PAINTING = DATA / "aic/images/14598.jpg"
TOKENS = 100


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def command(*arguments: object) -> tuple[float, float, str]:
    """Seconds, peak gigabytes and output of one `morelli` process."""
    start = time.perf_counter()
    line = [sys.executable, "-m", "morelli", *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{line} failed.")
    unit = 1e9 if sys.platform == "darwin" else 1e9 / 1024
    return time.perf_counter() - start, usage.ru_maxrss / unit, output


def whole_commands(survey: morelli.Collection) -> float:
    """Comes first, since a child process starts out with its parent's peak memory."""
    for arguments in (["--help"], ["info", survey.path]):
        seconds = statistics.median(command(*arguments)[0] for _ in range(5))
        print(f"morelli {arguments[0]}: {seconds:.2f} s")
    shutil.rmtree(survey.cache, ignore_errors=True)
    seconds, peak, output = command("classify", survey.path, TEST, "--method", "knn", "--json")
    wrong = sum(p["label"] != p["truth"] for p in map(json.loads, output.splitlines()))
    print(f"knn, whole command: {seconds:.0f} s, {wrong} of {len(ROWS)} wrong, peak {peak:.2f} GB")
    peak = command("ask", survey.path, PAINTING, "What does this show?")[1]
    print(f"ask, whole command: peak {peak:.2f} GB")
    return seconds


def retrieval(task: ClassificationTask, files: list[Path]) -> dict[str, float]:
    """Seconds to load the image encoder plainly, and to encode one image each way."""
    folder, images = task.encoder.checkpoint.folder, [Image.open(f).convert("RGB") for f in files]
    loading, (model, processor) = timed(
        lambda: (AutoModel.from_pretrained(folder), AutoImageProcessor.from_pretrained(folder))
    )
    with torch.inference_mode():
        plain = timed(lambda: model.get_image_features(**processor(images, return_tensors="pt")))[0]
    task.encoder.load()
    ours = timed(lambda: task.encoder.encode(images))[0]
    return {"load": loading, "encode": plain / len(files), "encode, int8": ours / len(files)}


def labelling(survey: morelli.Collection, plain: PlainLoop, sample: int) -> dict[str, float]:
    """Seconds an image, by each way."""
    files = [TEST.parent / row["image"] for row in ROWS[:: len(ROWS) // sample][:sample]]
    task = ClassificationTask.of(survey, ClassifierOptions(image_size=512))
    prompter, queries = Prompter(task, morelli.Model()), task.queries(list(map(read_image, files)))
    warming, measured = ([prompter.request(Strategy(order=o), q) for q in queries] for o in ORDERS)

    def loop(side: int) -> float:
        return timed(lambda: [plain.generate(r.prompt, side, max_new_tokens=6) for r in measured])[
            0
        ]

    prompter.judge(warming)
    seconds = {"warm": timed(lambda: prompter.judge(measured))[0]}
    seconds |= {"plain": loop(512), "plain, small": loop(survey.domain.image_size)}
    return {name: s / sample for name, s in seconds.items()} | retrieval(task, files)


def writing(plain: PlainLoop, folder: Path) -> None:
    """From the first token to the last, so that reading the prompt counts for neither side."""
    prompt = [user(Picture(Image.open(PAINTING).convert("RGB")), "Describe this in great detail.")]

    def transformers() -> float:
        plain.generate(prompt, max_new_tokens=TOKENS, streamer=(clock := Clock()))
        return (len(clock.times) - 1) / (clock.times[-1] - clock.times[0])

    def ours(model: morelli.Model) -> float:
        times: list[float] = []
        (reply,) = model.generate(
            [prompt], Decoding(TOKENS), lambda _: times.append(time.perf_counter())
        )
        return (reply.tokens - 1) / (times[-1] - times[0])

    rates = {"plain": statistics.median(transformers() for _ in range(3))}
    for name, exact in (("morelli --exact", True), ("morelli", False)):
        model = morelli.Model(exact=exact)
        rates[name] = statistics.median(ours(model) for _ in range(3))
    if shutil.which("llama-bench"):
        file, threads = folder / "decoder.gguf", torch.get_num_threads()
        rates["llama.cpp Q8_0"] = llama_peer.tokens_a_second(plain.model, file, threads, 85, TOKENS)
    for name, rate in rates.items():
        print(f"writing, {name}: {rate:.1f} tokens a second, {rate / rates['plain']:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, default=8)
    options = parser.parse_args()
    print(hardware())
    survey = collection("survey", options.folder)
    whole = whole_commands(survey)

    imports = [sys.executable, "-c", "from transformers import AutoModelForImageTextToText"]
    importing = timed(lambda: subprocess.run(imports, check=True))[0]
    loading, plain = timed(lambda: PlainLoop(DEFAULT_VLM))
    each = labelling(survey, plain, options.sample)
    fixed = importing + loading + each["load"] + len(ROWS) * each["encode"]
    large, small = (fixed + len(ROWS) * each[way] for way in ("plain", "plain, small"))
    print(f"knn, plain loop: {large:.0f} s; at Morelli's resolution: {small:.0f} s")
    unrounded = whole + len(ROWS) * (each["encode"] - each["encode, int8"])
    print(
        f"knn, cold: {large / whole:.1f}x = {large / small:.1f}x from resolution, "
        f"{small / unrounded:.2f}x from reuse and scoring, {unrounded / whole:.2f}x from precision"
    )
    print(f"image encoder in int8: {each['encode'] / each['encode, int8']:.2f}x")
    print(
        f"knn, another order, warm, 512 px: {each['plain'] / each['warm']:.1f}x, all from reuse "
        f"and scoring ({each['warm']:.2f} s an image against {each['plain']:.2f})"
    )
    writing(plain, options.folder)


if __name__ == "__main__":
    main()
