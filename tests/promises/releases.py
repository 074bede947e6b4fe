"""Collections that a release has made, stored with what that release showed of them.

To store another release's, run this from the root of the repository with that release's code:

    git worktree add ../release COMMIT
    PYTHONPATH=../release/src python -m tests.promises.releases COMMIT

Everything here has to run under every release, so it asks what the code at hand can do.
No weights are stored, only their names, shapes and types. They are filled from a seed, both before
the release labels the new images and when the archive is unpacked.
"""

import hashlib
import io
import json
import os
import shutil
import sqlite3
import sys
import tarfile
import time
import zlib
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from fastapi.testclient import TestClient
from safetensors.torch import load_file, save_file

import morelli
import morelli.web
from tests import skies, tiny
from tests.fakes import COLOURS, scripted, speckled

HERE = Path(__file__).parent
PLACE = "/stored-release"  # stands for the folder in which they were made, in every stored path
COLLECTIONS = ("museum", "loans", "sky", "colours")
METHODS = ("vote", "probe", "encoder", "lora")
EXPORTED = ("probe", "encoder")
WEIGHTS = ("model.safetensors", "adapter_model.safetensors")

CATALOGUE = """id,title,artist,date,accession number,image,style,valuation
1,Landscape,Claude Monet,1880,1923.1,landscape.png,Impressionism,SECRET-100
2,Harbour at Dusk,Berthe Morisot,c. 1875,1967.2,harbour.png,Impressionism,SECRET-200
3,Black Square,Kazimir Malevich,1915,1980.3,square.png,Suprematism,SECRET-300
4,Late Arrival,Anna Ancher,1901,1990.4,late.png,,SECRET-400
5,Never Photographed,Anna Ancher,1903,1990.5,never.png,Realism,
"""
TEXTS = {
    "works.csv": CATALOGUE,
    "wall texts.csv": (
        "id,description,gallery\n1,Poplars by the Epte.,4\n3,It hung in a corner.,9\n"
    ),
    "labels.csv": "id,label\n2,Realism\n4,Skagen\n",
    "prints.csv": "title,artist,date\nYoung Hare,Albrecht Dürer,1502\nThe Wave,Hokusai,1831\n",
    "notes/essay.txt": "Black Square was first shown in Petrograd, in December 1915.\n",
    "notes/minutes.md": "# Minutes\n\nThe trustees bought Harbour at Dusk (1967.2) in March.\n",
    "memo.txt": "The donor, SECRET-DONOR, wishes to stay unnamed.\n",
    "north/loans.csv": "id,title,artist\n1,Landscape,Claude Monet\n2,The Bridge,Alfred Sisley\n",
    "south/lent.csv": (
        "id,title,artist\n1,Bull,Paulus Potter\n2,Mill,Jacob van Ruisdael\n3,Ice,Anon\n"
    ),
    "sky/sources.csv": "id,file,class,redshift\ns0,s0.fits,FR-I,0.1\ns1,s1.fits,FR-II,0.2\n",
}
# By collection, what it is given again to see that nothing changes, in the order of the first time.
ADDED = {
    "museum": ["works.csv", "wall texts.csv", "labels.csv", "prints.csv", "notes", "loose"],
    "loans": ["north/loans.csv", "south/lent.csv"],
    "sky": ["sky/sources.csv", "sky/s2.fits"],
    "colours": ["known"],
}


def shown(collection):
    """All that a user has stored, as plain values."""
    has_tags = hasattr(collection, "tags")
    items = {
        item.id: {
            **{name: getattr(item, name) for name in ("title", "description", "label", "listed")},
            **{name: getattr(item, name) for name in ("metadata", "private", "position")},
            "views": [[view.name, _pixels(collection, item, view.name)] for view in item.views],
            "tags": {t.tag: t.status for t in collection.tags.of(item.id)} if has_tags else {},
            "answers": [
                {name: getattr(kept, name) for name in ("id", "item", "made", "answer")}
                for kept in collection.answers.about(item.id)
            ],
        }
        for item in collection.items
    }
    documents = {
        document.source: [p.text for p in collection.passages if p.source == document.source]
        for document in collection.documents
    }
    runs = {
        run.id: [run.job, run.status, {r.name: r.value for r in collection.runs.results(run.id)}]
        for run in collection.runs.all()
    }
    everything = {
        "domain": collection.info().domain,
        "items": items,
        "corrections": collection.database.rows("SELECT item, label, made FROM corrections"),
        "documents": documents,
        "private documents": collection.documents.private() if has_tags else {},
        "runs": runs,
    }
    return json.loads(json.dumps(everything))


def labelled(classifier, root):
    result = classifier.classify(root / "files/new")
    return {p.id: [p.label, p.probabilities] for p in result.predictions}


def browser(collection, **options):
    return TestClient(morelli.web.create_app(collection, **options), base_url="http://localhost")


def finished(client, started):
    address = f"/api/runs/{started.raise_for_status().json()['id']}"
    while (run := client.get(address).json())["status"] in ("waiting", "running"):
        time.sleep(0.05)
    assert run["status"] == "done", run
    return run


def unpack(release, root, models=None):
    """Into `root`, as if it had been made there. Gives what the release showed.

    `models` are folders of the tiny models, by name. Without them no weights are filled in.
    """
    with tarfile.open(HERE / f"{release}.tar.xz") as archive:
        archive.extractall(root, filter="data")
    _move_paths(root, PLACE, str(root))
    if models:
        for name, folder in models.items():
            shutil.copytree(folder, root / "models" / name)
        _fill_weights(root)
    recorded = (HERE / f"{release}.json").read_text("utf-8")
    return json.loads(recorded.replace(PLACE, str(root)))


def _pixels(collection, item, view):
    return hashlib.sha256(collection.image(item, view).tobytes()).hexdigest()[:16]


def _move_paths(root, old, new):
    for file in root.glob("*/collection.sqlite"):
        _move_stored_paths(file, old, new)
    for file in [*root.rglob("*.json"), *root.rglob("*.toml"), *root.rglob("labels.csv")]:
        file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))


def _move_stored_paths(file, old, new):
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("PRAGMA synchronous = OFF")
        columns = database.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
            " WHERE t.sql LIKE 'CREATE TABLE%' AND c.type = 'TEXT'"
        ).fetchall()
        for table, column in columns:
            database.execute(
                f'UPDATE "{table}" SET "{column}" = replace("{column}", ?1, ?2)'
                f' WHERE instr("{column}", ?1)',
                (old, new),
            )
        database.execute("VACUUM")  # or free space would keep the old ones


def _seeded(name, shape, kind):
    values = np.random.default_rng(zlib.crc32(name.encode())).standard_normal(shape)
    if len(shape) > 1:
        values = values / np.sqrt(np.prod(shape[1:]))
    else:  # variances, and the gains of normalising layers, lie about one
        values = 0.1 * values + (1 if name.endswith(("weight", "_var")) else 0)
    return torch.tensor(values).to(getattr(torch, kind))


def _fill_weights(root):
    for file in [file for name in WEIGHTS for file in root.rglob(name)]:
        forms = {n: [t.shape, str(t.dtype).split(".")[1]] for n, t in load_file(file).items()}
        file.with_suffix(".forms").write_text(json.dumps(forms))
    for forms in root.rglob("*.forms"):
        tensors = {n: _seeded(n, *form) for n, form in json.loads(forms.read_text()).items()}
        save_file(tensors, forms.with_suffix(".safetensors"), {"format": "pt"})
    for file in root.rglob("morelli.json"):
        card = json.loads(file.read_bytes())
        for name in card.get("files", ()):
            card["files"][name] = hashlib.sha256(file.with_name(name).read_bytes()).hexdigest()
        file.write_text(json.dumps(card))
    for file in root.glob("models/*/*"):  # a folder's revision follows its files' times
        os.utime(file, (1e9, 1e9))


def _write_files(root):
    def place(name):
        (root / "files" / name).parent.mkdir(parents=True, exist_ok=True)
        return root / "files" / name

    for name, text in TEXTS.items():
        place(name).write_text(text, "utf-8")
    pictures = ["landscape", "harbour", "square", "loose/late", "loose/1923.1", "loose/stray"]
    for seed, name in enumerate(pictures):
        speckled("grey", seed, side=16).save(place(f"{name}.png"))
    for seed, colour in enumerate(COLOURS * 4):
        speckled(colour, seed, side=16).save(place(f"known/{colour}/{seed}.png"))
    for colour in COLOURS:
        speckled(colour, 99, side=16).save(place(f"new/{colour}.png"))
    for seed in range(3):
        source = skies.cutout({"flux": 0.01}, side=24, seed=seed, CRVAL1=150.0 + seed)
        source.writeto(place(f"sky/s{seed}.fits"))
    encoders = {"image": "clip", "text": "bert", "tunable": "resnet"}
    lines = "".join(f'{role} = "{root}/models/{name}"\n' for role, name in encoders.items())
    art = (Path(morelli.__file__).parent / "domains/art.toml").read_text("utf-8")
    place("own.toml").write_text(f"{art}\n[encoders]\n{lines}", "utf-8")


def _make_museum(museum, files):
    morelli.add(museum, files / "works.csv", private=["valuation"])
    for name in ADDED["museum"][1:]:
        morelli.add(museum, files / name)
    morelli.correct(museum, "1", "Barbizon")
    morelli.correct(museum, "3", "Abstract")
    morelli.correct(museum, "3", "Non-objective")
    with browser(museum, model=scripted(lambda *_: "In Petrograd.", lambda *_: -1)) as client:
        question = {"item": "3", "question": "Where was it first shown?", "mode": "static"}
        if hasattr(morelli, "tag"):
            morelli.add(museum, files / "memo.txt", private=["memo.txt"])
            judge = scripted(
                rate=lambda _, said: -1 if said == "Yes" else -9, scores=True, strong=True
            )
            morelli.tag(museum, ["1", "2"], vocabulary=["trees", "boats"], model=judge)
            morelli.decide_tags(museum, accept=True, items=["1"], tags=["trees"])
            morelli.decide_tags(museum, accept=False, items=["1"], tags=["boats"])
        reply = client.post("/api/ask", json=question)
        assert reply.is_success, reply.text
    edited = CATALOGUE.replace("at Dusk", "at Dawn") + "6,Bought Lately,Ida Nash,1950,2001.6,,,\n"
    (files / "works.csv").write_text(edited, "utf-8")
    morelli.add(museum, files / "works.csv")
    with (files / "notes/minutes.md").open("a") as minutes:
        minutes.write("\nThey also ordered postcards of it.\n")
    morelli.add(museum, files / "notes")


def _make_colours(colours, root):
    morelli.add(colours, root / "files/known")
    morelli.tune(colours, epochs=1, force=True)
    lora = {"epochs": 1, "image_size": 56, "preset": "paper", "force": True}
    morelli.tune(colours, "lora", model=root / "models/vlm", **lora)
    _fill_weights(root)
    record = {m: labelled(morelli.Classifier(m).fit(colours), root) for m in METHODS}
    for method in EXPORTED if hasattr(morelli.Classifier, "export") else ():
        folder = root / f"exported-{method}"
        morelli.Classifier(method).fit(colours).export(folder)
        record[folder.name] = labelled(morelli.Classifier.load(folder), root)
    pictures = [("files", (f.name, f.read_bytes())) for f in sorted(root.glob("files/new/*"))]
    with browser(colours) as client:
        started = client.post("/api/runs/catalogue", data={"method": "vote"}, files=pictures)
        if started.status_code != 202:  # the first release classifies only its own items
            client.post("/api/items", files=pictures).raise_for_status()
            started = client.post("/api/runs", json={"job": "classify", "method": "vote"})
        run = finished(client, started)
        files = {name: client.get(f"/runs/1/{name}").text for name in run["files"]}
    return {"labels": record, "web run": {"summary": run["summary"], "files": files}}


def _make(root):
    models, files = root / "models", root / "files"
    tiny.save_clip(models / "clip")
    tiny.save_bert(models / "bert")
    tiny.save_resnet(models / "resnet")
    tiny.save_vlm("idefics3", models / "vlm")
    _fill_weights(root)
    _write_files(root)
    domains = {"loans": "art", "sky": "radio"}
    made = {
        n: morelli.Collection(root / n, domains.get(n, files / "own.toml")) for n in COLLECTIONS
    }
    _make_museum(made["museum"], files)
    for name in domains:
        for source in ADDED[name]:
            morelli.add(made[name], files / source, embed=False)
    morelli.correct(made["loans"], "2", "On loan")
    morelli.correct(made["sky"], "s1", "FR-I")
    record = _make_colours(made["colours"], root)
    return made, record | {name: shown(collection) for name, collection in made.items()}


def _archive(root, file):
    def is_stored(path):
        parts = path.relative_to(root).parts
        return path.is_file() and path.name not in WEIGHTS and not {"models", "cache"} & set(parts)

    with TemporaryDirectory() as copy, tarfile.open(file, "w:xz") as archive:
        shutil.copytree(root, copy, dirs_exist_ok=True)
        _move_paths(Path(copy), str(root), PLACE)
        for path in filter(is_stored, sorted(root.rglob("*"))):
            entry = tarfile.TarInfo(path.relative_to(root).as_posix())
            data = Path(copy, entry.name).read_bytes()
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))


def main(release):
    with TemporaryDirectory(prefix="release-") as folder:
        root = Path(folder).resolve()
        made, record = _make(root)
        _archive(root, HERE / f"{release}.tar.xz")
        record["undone"] = []
        for _ in range(2) if hasattr(morelli, "undo") else ():
            morelli.undo(made["museum"])
            record["undone"].append(shown(made["museum"]))
    recorded = json.dumps(record, ensure_ascii=False).replace(str(root), PLACE)
    (HERE / f"{release}.json").write_text(recorded + "\n", "utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
