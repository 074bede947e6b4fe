"""What an answer costs in CPU time and memory, beside another version of Morelli in the same run.

    python benchmarks/answer_cost.py WORK_FOLDER [--against SOURCE_FOLDER] [--only strong|local]

`strong` is a whole `morelli ask` process. Its model is a stand-in on this machine, which replies at
once with three rounds of searching and reading, a text with quotes, and a ruling on it. `local` is
the mean over a fixed mix of everyday questions, with the models loaded and nothing cached.
SOURCE_FOLDER is the `src` of an earlier version. It builds the collection, so that both can open
it. Needs Linux or macOS.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from question_sets import EVERYDAY_SCORER, Row, load
from shared import DATA

SOURCE = Path(__file__).resolve().parents[1] / "src"
KINDS, OF_EACH = ("record", "visual", "interpretive", "library"), 3
MIX = [
    question
    for kind in KINDS
    for question in [q for q in load("everyday") if q["kind"] == kind][:OF_EACH]
]
# With a check, these load every model. Their work is in no set.
WARMING = ("What is the girl by the door wearing?", "Why did the artist paint this in 1950?")
WARMING_WORK = "84096"
STRONG_WORK = "16564"
STRONG_QUESTION = "How did Monet come to paint in series, and who bought them?"
ROUNDS = (
    [
        {"tool": "search", "text": "Monet series of one motif in changing light"},
        {"tool": "search", "text": "dealers and buyers", "work": STRONG_WORK},
        {"tool": "graph", "name": "Claude Monet"},
    ],
    [
        {"tool": "search", "text": "Durand-Ruel sold Monet's paintings in America"},
        {"tool": "look", "work": STRONG_WORK, "region": "0.25,0.25,0.5,0.5"},
        {"tool": "query", "result": "count"},
    ],
)
_PIECE = re.compile(r"\[(E\d+)\] (?:\(.*?\) )?([A-Z][^.\n]{60,200}\.)")


def filled(schema: Row, given: Any = None) -> Any:
    """The `given` value, with the least that fits the schema wherever it has a gap."""
    if "anyOf" in schema:
        tools = {option["properties"]["tool"]["enum"][0]: option for option in schema["anyOf"]}
        return filled(tools[given["tool"]], given)
    if schema["type"] == "object":
        return {k: filled(part, (given or {}).get(k)) for k, part in schema["properties"].items()}
    if schema["type"] == "array":
        return [filled(schema["items"], one) for one in given or ()]
    least = {"string": "", "integer": 0, "number": 0, "boolean": False}.get(str(schema["type"]))
    return schema.get("enum", [least])[0] if given is None else given


def reply_to(request: Row) -> str:
    """In rounds, or to the fixed stages of a version that has none."""
    said = "\n".join(
        part if isinstance(part, str) else part.get("text", "")
        for content in (message["content"] for message in request["messages"])
        for part in ([content] if isinstance(content, str) else content)
    )
    quotes = [{"evidence": id, "quote": quote} for id, quote in _PIECE.findall(said)[-4:]]
    cited = [f"{row['quote'][:-1]} [{row['evidence']}]." for row in quotes]
    schema = request["response_format"]["json_schema"]["schema"]
    done = sum(message["role"] == "assistant" for message in request["messages"])
    calls = ROUNDS[done] if done < len(ROUNDS) else []
    steps = [{"goal": calls[0]["text"], "evidence": "kg-background"} for calls in ROUNDS]
    sentences = [{"text": row["quote"], "basis": "source", "quotes": [row]} for row in quotes]
    given = {
        "plan": steps,
        "steps": cited[: len(steps)] if "answer" in schema["properties"] else steps,
        "answer": " ".join(cited),
        "calls": calls,
        "sentences": [] if calls else sentences,
        "language": "English",
        "rulings": [{"sentence": number, "verdict": "borne out"} for number in range(1, 5)],
    }
    return json.dumps(filled(schema, given))


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        choice = {"message": {"content": reply_to(request)}, "finish_reason": "stop"}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_message(self, *arguments: Any) -> None:
        pass


def run(source: Path, *arguments: object) -> tuple[float, float, str]:
    """CPU seconds, peak gigabytes and output of one Python process that uses this source."""
    line = [sys.executable, *map(str, arguments)]
    environment = {"PYTHONPATH": str(source), "PYTHONDONTWRITEBYTECODE": ""}  # as when installed
    with subprocess.Popen(line, stdout=subprocess.PIPE, env=os.environ | environment) as process:
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{line} failed.")
    gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    return usage.ru_utime + usage.ru_stime, gigabytes, output


def strong(source: Path, museum: Path) -> tuple[float, float]:
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/v1"
        model = ["--model", "stand-in-70b", "--base-url", address]
        runs = []
        for _ in range(3):
            for replies in museum.rglob("replies.sqlite*"):
                replies.unlink()
            asking = ["ask", museum, STRONG_WORK, STRONG_QUESTION, "--json"]
            runs.append(run(source, "-m", "morelli", *asking, *model))
        server.shutdown()
    if json.loads(runs[-1][2])["abstained"]:
        sys.exit("The stand-in's answer was declined.")
    return statistics.median(r[0] for r in runs), statistics.median(r[1] for r in runs)


def local(source: Path, museum: Path) -> tuple[float, float]:
    _, gigabytes, output = run(source, __file__, museum, "--answer")
    museum.with_suffix(".jsonl").write_text(output, encoding="utf-8")
    answers = {answer["id"]: answer for answer in map(json.loads, output.splitlines())}
    for kind in KINDS:
        seconds = [answers[q["id"]]["seconds"] for q in MIX if q["kind"] == kind]
        print(f"  {kind}: {statistics.fmean(seconds):.2f} s")
    print(f"  right: {EVERYDAY_SCORER['score'](MIX, answers, False)['all']}")
    return statistics.fmean(answer["seconds"] for answer in answers.values()), gigabytes


def answer_the_mix(folder: Path) -> None:
    import morelli

    museum, model = morelli.Collection(folder), morelli.Model()
    for text in WARMING:
        morelli.ask(museum, WARMING_WORK, text, model=model)
    morelli.check(museum, WARMING_WORK, "The artist made it with oil paint.", model=model)
    for question in MIX:
        start = time.process_time()
        answer = morelli.ask(museum, question["painting_id"], question["question"], model=model)
        spent = {"id": question["id"], "seconds": time.process_time() - start}
        print(json.dumps(answer.to_dict() | spent), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--only", choices=["strong", "local"])
    parser.add_argument("--answer", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.answer:
        answer_the_mix(options.folder)
        return
    built = options.folder / "built"
    if not built.exists():
        adding = ["add", built, DATA / "aic/paintings.csv", DATA / "library", "--domain", "art"]
        for command in ([*adding, "--no-embed"], ["search", built, "haystacks"]):  # only passages
            run(options.against or SOURCE, "-m", "morelli", *command)
    versions = {"earlier": options.against, "this": SOURCE} if options.against else {"this": SOURCE}
    for job in (strong, local):
        if options.only not in (None, job.__name__):
            continue
        seconds = {}
        for name, source in versions.items():
            museum = options.folder / name
            shutil.rmtree(museum, ignore_errors=True)
            shutil.copytree(built, museum)
            seconds[name], gigabytes = job(source, museum)
            print(f"{job.__name__}, {name}: {seconds[name]:.2f} CPU s, {gigabytes:.2f} GB")
        if options.against:
            print(f"{job.__name__}: {seconds['earlier'] / seconds['this']:.1f} times as fast")


if __name__ == "__main__":
    main()
