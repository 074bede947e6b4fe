import gc
import json
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import morelli
from morelli import cli
from morelli.catalogue import fitting, grouping
from morelli.collection import companions
from morelli.collection.database import Database
from morelli.domains import FOLDER
from tests import servers, tiny
from tests.fakes import COLOURS, speckled

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")
# At its usual rate, the collector spends a tenth of the time on the large libraries' objects.
gc.set_threshold(50_000)

# Windows cannot even import it.
collect_ignore = ["curation/test_crashes.py"] if sys.platform == "win32" else []

# The `real` tests of these files are `large`. Those of a group share their models on one worker.
LARGE_GROUPS = {
    "asking": ("tests/answering/test_asking.py", "tests/auditing/"),
    "answering": ("tests/answering/",),
    "commands": ("tests/cli/test_real_model.py", "tests/test_docs.py"),
}
# Most tests of these files and folders are `slow`, so all are taken to be.
SLOW = (
    "tests/auditing/",
    "tests/catalogue/test_galaxies.py",
    "tests/classify/test_splits.py",
    "tests/classify/tuning/",
    "tests/cli/test_hosted_jobs.py",
    "tests/curation/test_crashes.py",
    "tests/curation/test_daily_life.py",
    "tests/curation/test_erasing.py",
    "tests/curation/test_exporting.py",
    "tests/curation/test_restoring.py",
    "tests/estimator/test_privacy.py",
    "tests/evaluating/test_experiments.py",
    "tests/ingest/test_sky_doubts.py",
    "tests/ingest/test_whole_tables.py",
    "tests/knowledge/test_incremental.py",
    "tests/knowledge/test_waiting_vectors.py",
    "tests/models/test_families.py",
    "tests/promises/",
    "tests/test_contributing.py",
    "tests/test_fuzzing.py",
    "tests/web/test_api_page.py",
    "tests/web/test_runs.py",
    "tests/web/test_token.py",
    "tests/web/test_upkeep.py",
    "tests/web/test_uploads.py",
)
SLOW_FIXTURES = {"trained", "stocked"}  # one trains a finder, and one loads the text encoder


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups, and `-m` the marks
def pytest_collection_modifyitems(items):
    """Tests that load the same models go to one worker."""
    for item in items:
        file = item.nodeid.partition("::")[0]
        if "browser" in item.fixturenames:
            item.add_marker("browser")
        if file.startswith(SLOW) or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")
        if sys.platform == "win32" and item.get_closest_marker("posix"):
            item.add_marker(pytest.mark.skip("needs Unix"))
        if item.get_closest_marker("real"):
            group = next((n for n, files in LARGE_GROUPS.items() if file.startswith(files)), file)
            if group in LARGE_GROUPS:
                item.add_marker("large")
            if not item.get_closest_marker("xdist_group"):
                item.add_marker(pytest.mark.xdist_group(group))
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def no_waiting_for_the_disk():
    """A commit waits for it only against a power cut. Other processes of a test still do."""
    connect = Database.__init__

    def connect_without_syncing(database, path):
        connect(database, path)
        database.rows("PRAGMA synchronous = OFF")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Database, "__init__", connect_without_syncing)
        yield


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("MORELLI_SHARED", Path(__file__).parents[2] / "shared")) / "data"
    if not folder.is_dir():
        pytest.skip("needs the research data sets; set MORELLI_SHARED to their folder")
    return folder


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    return tiny.save_clip(tmp_path_factory.mktemp("clip"))


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return tiny.save_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def resnet(tmp_path_factory):
    return tiny.save_resnet(tmp_path_factory.mktemp("resnet"))


@pytest.fixture(scope="session")
def vlm(tmp_path_factory):
    return tiny.save_vlm("idefics3", tmp_path_factory.mktemp("vlm"))


@pytest.fixture(scope="session")
def domain_file(tmp_path_factory):
    """A built-in domain with other encoders."""

    def write(name, **encoders):
        lines = "".join(f"{role} = {json.dumps(str(path))}\n" for role, path in encoders.items())
        file = tmp_path_factory.mktemp("domain") / f"{name}.toml"
        text = (FOLDER / f"{name}.toml").read_text(encoding="utf-8")
        file.write_text(f"{text}\n[encoders]\n{lines}", encoding="utf-8")
        return file

    return write


@pytest.fixture(scope="session")
def art(domain_file, clip, bert, resnet):
    """The art domain with tiny random encoders."""
    return domain_file("art", image=clip, text=bert, tunable=resnet)


@pytest.fixture(scope="session")
def art_with_tiny_checker(domain_file, clip, bert, resnet, tmp_path_factory):
    """For tests in which claims are checked, and the verdicts do not matter."""
    checker = tiny.save_checker(tmp_path_factory.mktemp("checker"))
    return domain_file("art", image=clip, text=bert, tunable=resnet, entailment=checker)


@pytest.fixture(autouse=True)
def no_settings(monkeypatch, tmp_path):
    """The developer's own keys, models and addresses must not reach a test."""
    services = ("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "MISTRAL_", "OLLAMA_", "MORELLI_")
    for name in [name for name in os.environ if name.startswith(services)]:
        if name not in ("MORELLI_SHARED", "MORELLI_CHROMIUM", "MORELLI_DEVICE"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))


@pytest.fixture(autouse=True)
def own_companions(monkeypatch, tmp_path_factory):
    """What tests write is not noted in the developer's own cache."""
    monkeypatch.setattr(companions, "WRITTEN", str(tmp_path_factory.getbasetemp() / "companions"))


@pytest.fixture(autouse=True)
def few_simulations(request, monkeypatch):
    """A test that needs a good grouping gets it from a fixture that is made before this one."""
    if not request.node.get_closest_marker("large"):
        for name, value in {
            "FIELDS_EACH": 1,
            "FIELDS": (8, grouping.FIELDS[1]),
            "EPOCHS": 1,
        }.items():
            monkeypatch.setattr(grouping, name, value)
        monkeypatch.setattr(fitting, "BEAMS", (1, 1.7))  # for which an export is rehearsed
        monkeypatch.setattr(fitting, "NOISES", (1,))


@pytest.fixture
def server():
    """A loopback server that speaks each service's wire format."""
    with servers.Service() as running:
        yield running


@pytest.fixture
def collection(tmp_path, art):
    with morelli.Collection(tmp_path / "collection", art) as opened:
        yield opened


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            content.save(path)
        return path

    return write


@pytest.fixture
def survey(collection, write):
    """Four labelled images of each of three colours."""
    for seed, colour in enumerate(COLOURS * 4):
        folder = write(f"known/{colour}/{seed}.png", speckled(colour, seed)).parents[1]
    morelli.add(collection, folder)
    return collection


@pytest.fixture
def new(write):
    return [write(f"new/{colour}.png", speckled(colour, 99)) for colour in COLOURS]


@pytest.fixture
def command(capsys):
    """Runs a command line, and gives its status, output and error output."""

    def run(*arguments):
        capsys.readouterr()
        status = cli.run([str(argument) for argument in arguments])
        return (status, *capsys.readouterr())

    return run
