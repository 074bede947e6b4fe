from dataclasses import replace

import pytest

import morelli
from morelli.classify.tuning import recipes
from morelli.sample import write_sample


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    """The recipes with a tenth of their length, which is enough for these images."""
    schedule = recipes.Recipe.schedule
    monkeypatch.setattr(
        recipes.Recipe,
        "schedule",
        lambda recipe, labels: replace(
            schedule(recipe, labels), epochs=4, least_epoch=96, batch=16
        ),
    )


@pytest.fixture(scope="session")
def galaxies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("galaxies")
    write_sample(folder, labelled=30, new=10)
    return folder


@pytest.fixture
def radio(tmp_path, galaxies, domain_file, clip, resnet):
    domain = domain_file("radio", image=clip, tunable=resnet)
    with morelli.Collection(tmp_path / "radio", domain) as collection:
        morelli.add(collection, galaxies / "labelled.csv", embed=False)
        yield collection
