"""The released code makes a collection, runs and tuned models, and today's code uses them."""

import json
import os
import subprocess
import sys
import tarfile

import pytest

import morelli
from tests.reference import ROOT

RELEASE = "376d590"
METHODS = ("vote", "probe", "encoder", "lora")
MAKE = """
import json, sys, morelli
folder, domain, known, new, vlm, *methods = sys.argv[1:]
collection = morelli.Collection(folder, domain)
morelli.add(collection, known)
morelli.tune(collection, epochs=1)
morelli.tune(collection, "lora", model=vlm, epochs=1, image_size=56, preset="paper")
results = {m: morelli.Classifier(m).fit(collection).classify(new).to_dict() for m in methods}
print(json.dumps({"code": morelli.__file__, "results": results}))
"""


@pytest.fixture
def released_source(tmp_path):
    archive = tmp_path / "release.tar"
    made = subprocess.run(["git", "archive", "-o", archive, RELEASE, "src"], cwd=ROOT, check=False)
    if made.returncode:
        pytest.skip(f"needs a clone that has the commit {RELEASE}")
    with tarfile.open(archive) as files:
        files.extractall(tmp_path / "release")
    return tmp_path / "release/src"


def test_what_the_release_stored_opens_whole_and_gives_the_same_labels(
    released_source, survey, new, clip, bert, resnet, vlm, tmp_path
):
    domain, folder = tmp_path / "released.toml", tmp_path / "released"
    encoders = {"image": clip, "text": bert, "tunable": resnet}
    lines = "".join(f"{role} = {json.dumps(str(path))}\n" for role, path in encoders.items())
    art = (released_source / "morelli/domains/art.toml").read_text("utf-8")
    domain.write_text(f"{art}\n[encoders]\n{lines}", "utf-8")
    arguments = [folder, domain, tmp_path / "files/known", new[0].parent, vlm, *METHODS]
    made = subprocess.run(
        [sys.executable, "-c", MAKE, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(released_source)},
        stdout=subprocess.PIPE,
        check=True,
    )
    printed = json.loads(made.stdout)
    assert printed["code"].startswith(str(released_source))

    with morelli.Collection(folder, create=False) as old:
        assert old.info() == survey.info()
        for method, then in printed["results"].items():
            kept = [result.value["prediction"] for result in old.runs.results(then["run"])]
            assert [p["label"] for p in kept] == [p["label"] for p in then["predictions"]]
            old.runs.forget(then["run"])  # so that the labels are worked out anew
            now = morelli.Classifier(method).fit(old).classify(new[0].parent)
            for before, after in zip(then["predictions"], now.predictions, strict=True):
                assert (after.id, after.label) == (before["id"], before["label"])
                assert after.probabilities == pytest.approx(before["probabilities"], abs=1e-4)
