"""The quick audit's time, against a plain transformers loop over the same variants.

    python benchmarks/audit_cost.py WORK_FOLDER

The audit runs whole, with cold caches, on MiraBest's test table. The plain loop's time goes with
the number of images in a prompt, so it is timed once for each such number, and once for reasoning.
Its start-up and its search for neighbours are not counted.
"""

import argparse
import shutil
import time
from pathlib import Path

from plain_loop import PlainLoop
from shared import DATA, collection, hardware

import morelli
from morelli.auditing import Grid
from morelli.auditing.sweep import Sweep
from morelli.classify.prompting.prompter import Prompter
from morelli.models.defaults import DEFAULT_VLM
from morelli.models.local.chat import pictures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    survey = collection("survey", folder)
    shutil.rmtree(survey.cache, ignore_errors=True)
    print(hardware())

    start = time.perf_counter()
    sweep = Sweep(survey, [DATA / "mirabest/test.csv"], models=[None], grid=Grid())
    morelli.write_report(audit := sweep.run(), folder / "audit.html")
    seconds = time.perf_counter() - start
    print(audit.verdict)

    plain, prompter = PlainLoop(DEFAULT_VLM), Prompter(sweep.task, morelli.Model())
    times, total, calls = {}, 0.0, 0
    for variant in sweep.variants:
        prompt = prompter.request(variant.strategy, sweep.cases[0].query).prompt
        kind = len(pictures(prompt)), variant.strategy.reasons(survey.domain)
        if kind not in times:
            start = time.perf_counter()
            plain.generate(prompt, max_new_tokens=variant.strategy.max_tokens if kind[1] else 6)
            times[kind] = time.perf_counter() - start
        images = len(sweep.cases) + variant.eligible * len(sweep.validation)
        total, calls = total + images * times[kind], calls + images
    print(
        f"audit {seconds:.0f} s; plain loop {total:.0f} s for {calls} calls; {total / seconds:.0f}x"
    )


if __name__ == "__main__":
    main()
