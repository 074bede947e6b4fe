import io
import json
import os
import pickle
import tarfile

import numpy as np
import pytest

from morelli.errors import InputError
from morelli.evaluating import fetch
from morelli.evaluating.mirabest import PlainUnpickler
from morelli.ingest import find
from tests import servers
from tests.fakes import speckled


def archive(train):
    labels = {
        "data_batch_1": [0] * 348 + [5] * (train - 348) + [3, 8],
        "test_batch": [2] * 49 + [6] * 55,
    }
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz", compresslevel=1) as tar:
        for protocol, (name, own) in enumerate(labels.items(), start=2):
            images = [np.full((150, 150), label, np.uint8) for label in own]
            data = pickle.dumps({"data": images, "labels": list(np.array(own))}, protocol)
            member = tarfile.TarInfo(f"batches/{name}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


@pytest.mark.slow
def test_mirabest_is_fetched_with_its_terms_and_its_counts_are_checked(write, command, tmp_path):
    with servers.files(write("web/m.tar.gz", archive(729)).parent) as web:
        for _ in range(2):
            status, _, error = command(
                "fetch", "mirabest", tmp_path / "m", "--from", f"{web.url}/m.tar.gz"
            )
    assert (status, "non-commercial" in error, len(web.asked)) == (0, True, 1)
    labels = [entry.label for entry in find([tmp_path / "m/test.csv"]).entries]
    assert labels == ["FR-I"] * 49 + ["FR-II"] * 55
    with pytest.raises(InputError, match="728 confident training"):
        fetch("mirabest", tmp_path / "n", source=str(write("short.tar.gz", archive(728))))


class Calling:
    def __reduce__(self):
        return os.getcwd, ()


@pytest.mark.parametrize("data", [Calling(), {"data": np.array([None])}, np.random.default_rng()])
def test_a_pickle_of_anything_but_plain_data_is_refused(data):
    with pytest.raises(pickle.UnpicklingError, match="not plain data"):
        PlainUnpickler(io.BytesIO(pickle.dumps(data))).load()


def test_paintings_are_fetched_and_a_missing_one_is_named(write, tmp_path):
    with servers.files(write("web/a/full/843,/0/default.jpg", speckled("red")).parents[4]) as web:
        data = [
            {"id": n, "title": "=Mill", "image_id": name} for n, name in enumerate(["a", "b", None])
        ]
        write("web/artworks/search", json.dumps({"data": data, "config": {"iiif_url": web.url}}))
        fetched = fetch("aic", tmp_path / "aic", source=web.url)
    (entry,) = find([tmp_path / "aic"]).entries
    assert (entry.id, entry.metadata, entry.images["image"].is_file()) == (
        "0",
        {"title": "=Mill"},
        True,
    )
    assert ("CC BY" in fetched.terms, len(fetched.skipped)) == (True, 1)
