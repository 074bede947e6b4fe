"""Finding a model's files, on disk first, and loading them quietly."""

import errno
import json
import logging
import math
import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from morelli.errors import Advice, ModelError, MorelliError, first_line
from morelli.hashing import digest
from morelli.models.defaults import PINNED

log = logging.getLogger(__name__)
# In a notebook without widgets, importing the hub's library warns that its bars will be plain text.
warnings.filterwarnings("ignore", message="IProgress not found")

# Weights come as safetensors only: the other formats are pickles.
FILES = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"]
TOKENIZERS = ["tokenizer*", "vocab*", "*.model"]
ADAPTER = "adapter_config.json"
OTHER_RUNTIMES = ["onnx/*", "openvino/*"]
SAMPLES, SAMPLE_BYTES = 4096, 256  # of each file of weights
_loading = threading.RLock()  # transformers patches torch while it loads a model
_announced: set[str] = set()


@dataclass(frozen=True)
class Checkpoint:
    """A model's files on disk, and the revision that they are of."""

    name: str
    folder: Path
    revision: str  # changes whenever the files do

    @property
    def is_local(self) -> bool:
        return Path(self.name).expanduser().is_dir()

    @property
    def portable_name(self) -> str:
        """A name that works from any directory."""
        return str(self.folder) if self.is_local else self.name

    @property
    def parameters(self) -> int:
        """How many weights it has, by the headers of its files."""
        from safetensors import safe_open

        count = 0
        for file in self.folder.glob("*.safetensors"):
            with safe_open(file, "np") as tensors:
                names = tensors.keys()
                count += sum(math.prod(tensors.get_slice(name).get_shape()) for name in names)
        return count

    @property
    def version(self) -> str:
        """As `revision`, but a folder's goes by a sample of its weights, and so survives a copy."""
        if not self.is_local:
            return self.revision
        samples = []
        for file in sorted(self.folder.glob("*.safetensors")):
            size = file.stat().st_size
            with file.open("rb", buffering=0) as weights:
                for start in range(0, size, max(SAMPLE_BYTES, size // SAMPLES)):
                    weights.seek(start)
                    samples.append(weights.read(SAMPLE_BYTES))
        return digest(*samples)

    def has_changed_since(self, version: str | None) -> bool:
        """A branch's name tells nothing, and nor does a commit of a model that is now a folder."""
        is_comparable = re.fullmatch(f"[0-9a-f]{{{32 if self.is_local else 40}}}", version or "")
        return bool(is_comparable) and version != self.version

    @property
    def adapts(self) -> str | None:
        """The base model's name, if this is a PEFT adapter."""
        file = self.folder / ADAPTER
        if not file.is_file():
            return None
        try:
            return str(json.loads(file.read_bytes())["base_model_name_or_path"])
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{file} does not name the adapter's base model.") from error


def locate(name: str | Path) -> Checkpoint:
    """A folder, or a Hugging Face id with any `@revision`. What is on disk is not asked for."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not _is_complete(folder):
            raise ModelError(f"{folder} holds no model: it needs config.json and *.safetensors.")
        files = [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in _files(folder)]
        return Checkpoint(str(name), folder.resolve(), digest(files))
    snapshot = downloaded(str(name)) or _download(str(name))
    return Checkpoint(str(name), snapshot, snapshot.name)


def downloaded(name: str) -> Path | None:
    """A default model's pinned commit, or else the one on disk, to which stored vectors belong."""
    model, revisions = _with_revisions(name)
    found = (_snapshot(model, revision) for revision in revisions)
    return next((folder for folder in found if folder and not _lacks_tokenizer(folder)), None)


def announce_downloads(names: Iterable[str]) -> None:
    """Before a job starts, say which of the default models that it may use are not on disk."""
    missing = [name for name in dict.fromkeys(names) if name in PINNED and not downloaded(name)]
    if len(missing) > 1 and not _announced.issuperset(missing):
        _announced.update(missing)
        sizes = {name: PINNED[name].megabytes * 10**6 for name in missing}
        each = ", ".join(f"{name} ({_as_size(size)})" for name, size in sizes.items())
        log.info("This fetches up to %s of models, once: %s.", _as_size(sum(sizes.values())), each)


@contextmanager
def loading(checkpoint: Checkpoint, role: str) -> Iterator[None]:
    """Keep transformers' chatter off the terminal, and turn its failures into one message."""
    with _loading:
        from transformers.utils import logging as chatter

        verbosity, bars = chatter.get_verbosity(), chatter.is_progress_bar_enabled()
        chatter.set_verbosity_error()
        chatter.disable_progress_bar()
        try:
            with explaining_failure(checkpoint, role):
                yield
        finally:
            chatter.set_verbosity(verbosity)
            if bars:
                chatter.enable_progress_bar()


@contextmanager
def explaining_failure(checkpoint: Checkpoint, role: str) -> Iterator[None]:
    try:
        yield
    except MorelliError:
        raise
    except Exception as error:
        problem = f"Cannot load {checkpoint.name} as {role} ({first_line(error)})."
        raise ModelError(problem) from error


def _files(folder: Path) -> list[Path]:
    return sorted(file for pattern in FILES for file in folder.glob(pattern))


def _is_complete(folder: Path) -> bool:
    weights = list(folder.glob("*.safetensors"))
    # Shards are named model-00001-of-00004.safetensors.
    shards = [int(n) for file in weights if (n := file.stem.rpartition("-of-")[2]).isdigit()]
    described = (folder / "config.json").is_file() or (folder / ADAPTER).is_file()
    return described and len(weights) >= max(shards, default=1)


def _snapshot(model: str, revision: str) -> Path | None:
    """By the cache's documented layout, since to import the hub's client takes half a second."""
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, "--".join(["models", *model.split("/")]))
    try:
        is_commit = re.fullmatch("[0-9a-f]{40}", revision)
        commit = revision if is_commit else (repository / "refs" / revision).read_text().strip()
    except (OSError, ValueError):
        return None
    found = repository / "snapshots" / commit
    return found if _is_complete(found) else None


def _lacks_tokenizer(snapshot: Path) -> bool:
    """Another program that shares the cache may have fetched the weights alone."""
    config = snapshot / "config.json"
    reads_text = config.is_file() and b'"vocab_size"' in config.read_bytes()
    return reads_text and not any(_matches(file.name, TOKENIZERS) for file in snapshot.iterdir())


def _download(name: str) -> Path:
    """File by file, as transformers does: some mirrors cannot list a snapshot's tree."""
    from huggingface_hub import hf_hub_download

    model, revisions = _with_revisions(name)
    try:
        revision, listed = _listing(model, revisions)
        wanted = [f for f in listed if _matches(f, FILES) and not _matches(f, OTHER_RUNTIMES)]
        usual = PINNED[model].megabytes * 10**6 if model in PINNED else 0
        size = sum(listed[file] for file in wanted) or usual  # a mirror may give no sizes
        log.info("Fetching %s (%s) from the Hugging Face hub.", name, _as_size(size))
        # The weights come last, so that an interrupted download never looks complete.
        for file in sorted(wanted, key=lambda file: file.endswith(".safetensors")):
            hf_hub_download(model, file, revision=revision)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EACCES, errno.EROFS):
            elsewhere = Advice("HF_HOME can name another folder for models.", "environment")
            raise ModelError(f"Cannot store {name} ({first_line(error)}).", elsewhere) from error
        raise ModelError(
            f"Cannot get the model {name!r}: it is not a folder, and the Hugging Face hub did not "
            f"supply it ({type(error).__name__}). Check the name and your connection."
        ) from error
    folder = _snapshot(model, revision)
    if folder is None:
        raise ModelError(
            f"{name} has no weights in the safetensors format, the only one read. If a pull "
            f"request on the hub adds them, name it: {model}@refs/pr/NUMBER."
        )
    return folder


def _listing(model: str, revisions: list[str]) -> tuple[str, dict[str, int]]:
    """The first revision that the hub has, and its files' sizes. A mirror may have only `main`."""
    from huggingface_hub import model_info
    from huggingface_hub.errors import HfHubHTTPError

    revision, *others = revisions
    try:
        files = model_info(model, revision=revision, files_metadata=True).siblings or ()
    except HfHubHTTPError as error:
        if not others or error.response.status_code != 404:
            raise
        log.warning("The hub lacks the commit of %s that was measured. Taking its latest.", model)
        return _listing(model, others)
    return revision, {file.rfilename: file.size or 0 for file in files}


def _with_revisions(name: str) -> tuple[str, list[str]]:
    """The model's id, and the revisions that will do, the best first."""
    model, _, revision = name.partition("@")
    if revision:
        return model, [revision]
    return model, [PINNED[model].commit, "main"] if model in PINNED else ["main"]


def _as_size(size: int) -> str:
    if not size:
        return "of unknown size"
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{math.ceil(size / 1e6)} MB"


def _matches(file: str, patterns: list[str]) -> bool:
    return any(fnmatch(file, pattern) for pattern in patterns)
