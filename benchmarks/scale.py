"""How time and memory grow. Each job runs in a process of its own, whose peak memory is reported.

python benchmarks/scale.py WORK items          add 2,000 and 20,000 items
python benchmarks/scale.py WORK hosted         a stub server at 200 ms a call, 1 and 16 at once
python benchmarks/scale.py WORK vectors [N]    search among N vectors
python benchmarks/scale.py WORK web            the grid at 20,000 items; 20 clients during ask
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from PIL import Image
from shared import collection

import morelli

sys.path.insert(0, str(Path(__file__).parents[1]))
RANDOM = np.random.default_rng(0)
TOKEN = secrets.token_hex(16)
MORELLI = [sys.executable, "-m", "morelli"]


def timed(*arguments: object) -> tuple[float, float, float]:
    """Seconds on the clock and on the CPU, and the peak in megabytes."""
    start = time.monotonic()
    # Through a small process, since a child of this process would start out with its peak.
    meter = (
        "import os, sys; _, s, u = os.wait4(os.spawnv(1, sys.argv[1], sys.argv[1:]), 0); "
        "print(s, u.ru_utime + u.ru_stime, u.ru_maxrss / 1024)"
    )
    done = subprocess.run(
        [sys.executable, "-c", meter, *MORELLI, *map(str, arguments)],
        capture_output=True,
        text=True,
    )
    status, cpu, peak = map(float, done.stdout.splitlines()[-1].split())
    if status:
        raise SystemExit(done.stderr)
    return time.monotonic() - start, cpu, peak


def compare(sizes: tuple[int, int], results: list[tuple[float, float, float]]) -> None:
    for size, (seconds, cpu, peak) in zip(sizes, results, strict=True):
        print(f"{size:,}: {seconds:.1f} s, {cpu:.1f} s of CPU, {peak:.0f} MB")
    print("Ratios of time, CPU and memory:", np.divide(*results[::-1]).round(2))


def catalogue(work: Path, size: int) -> Path:
    (work / "images").mkdir(exist_ok=True)
    for n in (n for n in range(size) if not (work / f"images/{n}.png").exists()):
        Image.fromarray(RANDOM.integers(0, 255, (32, 32, 3), np.uint8)).save(
            work / f"images/{n}.png"
        )
    rows = (
        f"{n},images/{n}.png,Work {n},Painter {n % 500}son,kind {n % 5},Port {n}.\n"
        for n in range(size)
    )
    (table := work / f"{size}.csv").write_text(
        "id,image,title,artist,label,description\n" + "".join(rows)
    )
    return table


def items(work: Path) -> None:
    """Without vectors, which would add an encoder's constant memory and its time for each item."""
    sizes, results = (2_000, 20_000), []
    for size in sizes:
        shutil.rmtree(folder := work / f"items-{size}", ignore_errors=True)
        results.append(timed("add", folder, catalogue(work, size), "--domain", "art", "--no-embed"))
    compare(sizes, results)


def sky(file: Path, side: int, tile: np.ndarray) -> WCS:
    """A mosaic of 1.8″ pixels that repeats a tile. It is written a strip at a time."""
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.crval = ("RA---TAN", "DEC--TAN"), (150, 2)
    wcs.wcs.cdelt, wcs.wcs.crpix = (-0.0005, 0.0005), (side / 2, side / 2)
    header = fits.PrimaryHDU(tile.astype("f4"), wcs.to_header()).header
    header.update(NAXIS1=side, NAXIS2=side)
    file.unlink(missing_ok=True)
    with fits.StreamingHDU(str(file), header) as stream:
        for _ in range(side // len(tile)):
            stream.write(np.tile(tile, side // len(tile)).astype(">f4"))
    return wcs


def sources(file: Path, wcs: WCS, places: np.ndarray, labels: object = None) -> Path:
    ra, dec = wcs.pixel_to_world_values(*places.T)
    kinds = [""] * len(ra) if labels is None else labels
    rows = (
        f"s{n},{a:.7f},{d:.7f},{k}\n"
        for n, (a, d, k) in enumerate(zip(ra, dec, kinds, strict=True))
    )
    file.write_text("id,ra,dec,label\n" + "".join(rows))
    return file


def hosted(work: Path) -> None:
    from tests.servers import Service

    table, rates = catalogue(work, 640), []
    (domain := work / "colours.toml").write_text(
        'name = "c"\nclasses = {red = "r", green = "g", blue = "b"}'
    )
    for concurrency, size in ((1, 40), (16, 640)):
        shutil.rmtree(work / "hosted", ignore_errors=True)
        with Service(latency=0.2) as server, morelli.Collection(work / "hosted", domain) as empty:
            model = morelli.Model("stub", base_url=server.address(""), concurrency=concurrency)
            model.generate([[morelli.models.user("Hello")]])
            classifier, start = morelli.Classifier("text", model=model).fit(empty), time.monotonic()
            images = [table.parent / f"images/{n}.png" for n in range(size)]
            labelled = sum(bool(p.label) for p in classifier.stream(*images))
            rates.append(labelled / (time.monotonic() - start))
    print(f"{rates[0]:.1f} and {rates[1]:.1f} images a second: {rates[1] / rates[0]:.1f} times")


def vectors(work: Path, size: int = 1_000_000) -> None:
    """Blends of three of the library's own passage vectors, with noise."""
    from morelli.knowledge.index import Index
    from morelli.knowledge.nearest import Nearest
    from morelli.knowledge.vectors import pack

    real = Index.of(collection("museum", work)).vectors

    def blends(count: int) -> np.ndarray:
        weights = RANDOM.dirichlet((1, 0.4, 0.4), count).astype("f4")
        mixed = np.einsum("nk,nkd->nd", weights, real[RANDOM.integers(len(real), size=(count, 3))])
        mixed += 0.015 * RANDOM.standard_normal(mixed.shape, "f4")
        return mixed / np.linalg.norm(mixed, axis=1, keepdims=True)

    shutil.rmtree(work / "vectors", ignore_errors=True)
    store, queries, scores = morelli.Collection(work / "vectors"), blends(200), []
    for start in range(0, size, 50_000):
        block = blends(50_000)
        store.vectors.put(
            "image", "blends", pack([f"{start + n:07}" for n in range(len(block))], block)
        )
        scores.append(queries @ block.T)
    truth, start = [np.argpartition(-row, 10)[:10] for row in np.hstack(scores)], time.monotonic()
    nearest = Nearest(store, "image", "blends")
    print(f"The index of {size:,} vectors took {time.monotonic() - start:.0f} s.")
    times, recalls = [], []
    for query, exact in zip(queries, truth, strict=True):
        start = time.perf_counter()
        found = nearest.search(query, 10)
        times.append(1000 * (time.perf_counter() - start))
        recalls.append(np.isin(exact, [int(name) for name, _ in found]).mean())
    print(
        f"Recall {np.mean(recalls):.3f}; milliseconds at 50% and 95%:",
        np.percentile(times, (50, 95)).round(1),
    )
    shutil.rmtree(work / "vectors")


def get(address: str, body: object = None) -> float:
    """Milliseconds for one request. Any error raises."""
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {TOKEN}"}
    request = Request(address, body and json.dumps(body).encode(), headers)
    start = time.perf_counter()
    with urlopen(request, timeout=600) as reply:
        reply.read()
    return 1000 * (time.perf_counter() - start)


def spread(times: list[float]) -> str:
    marks = np.percentile(times, (50, 95, 100)).round()
    return f"{len(times):,} requests; milliseconds at 50%, 95% and most: {marks}"


@contextmanager
def served(folder: Path) -> Iterator[str]:
    command = [*MORELLI, "serve", folder, "--port", "0", "--token", TOKEN, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            get(home := json.loads(server.stdout.readline())["url"].partition("?")[0])
            yield home
        finally:
            server.terminate()


def crowd(home: str, question: str) -> None:
    """20 clients browse for as long as one question takes."""
    paths = ["", "?page=3", "items/14598", "api/items", "knowledge", "?q=boats", "similar/866"]
    times = {path: [] for path in paths}

    def browse(turn: int) -> None:
        while not asking.done():
            path = paths[(turn := turn + 1) % len(paths)]
            times[path].append(get(home + path))
            time.sleep(0.5)

    with ThreadPoolExecutor(21) as pool:
        body = {"item": "14598", "question": f"{question} {os.getpid()}"}  # in no cache
        asking = pool.submit(get, f"{home}api/ask", body)
        list(pool.map(browse, range(20)))
    everything = [ms for own in times.values() for ms in own]
    print(f"No error during an ask of {asking.result() / 1000:.0f} s:", spread(everything))
    for path, own in times.items():
        print(f"  /{path}: {spread(own)}")


def web(work: Path) -> None:
    if not (work / "items-20000").exists():
        items(work)
    filters = ("", "&label==kind+1", "&images=with", "&field=artist&value=Painter+7son")
    with served(work / "items-20000") as home:
        times = [get(f"{home}?page={n}{f}") for n in range(1, 334, 12) for f in filters]
        print("The grid:", spread(times))
    with served(collection("museum", work).path) as home:
        print("While the models load:")
        crowd(home, "Why are boats shown here?")
        print("With the models loaded:")
        crowd(home, "What does the light tell of the painter's aims?")


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    jobs = {job.__name__: job for job in (items, hosted, vectors, web)}
    jobs[sys.argv[2]](folder, *map(int, sys.argv[3:]))
