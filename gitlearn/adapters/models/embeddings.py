"""Find, download and load a sentence-embedding model.

`locate` and `installed` run before every prompt, so this module imports next to nothing: even
pathlib takes 5 ms, which is why paths here are strings.
"""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from gitlearn.core.errors import GitlearnError, MissingExtraError

if TYPE_CHECKING:
    from gitlearn.adapters.models.onnx_encoder import Embedder

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
TOKENIZER = "tokenizer.json"
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # best first
_NEEDED = f"{TOKENIZER} and one of {', '.join(WEIGHTS)}"
_EXTRA = ("semantic", "Semantic search")


def installed() -> bool:
    """Whether the `semantic` extra is there to run a model."""
    return all(map(find_spec, ("onnxruntime", "tokenizers", "numpy")))


def locate(model: str) -> str | None:
    """The folder that holds all of a model: the one named, or its Hugging Face snapshot."""
    folder = _local_folder(model) or _snapshot(model)
    return folder if folder and _files(folder) else None


def download(model: str) -> str:
    """The model's folder, after fetching it with a progress bar on stderr if it is missing."""
    if folder := locate(model):
        return folder
    if _local_folder(model) or model.startswith((".", "~")) or os.path.isabs(model):
        raise _incomplete(model)
    _fetch(model)
    if folder := locate(model):
        return folder
    raise _incomplete(model)


@cache
def load(folder: str | os.PathLike[str]) -> Embedder:
    """The model in a folder that `locate` or `download` gave."""
    files = _files(os.fspath(folder))
    if files is None:
        raise _incomplete(os.fspath(folder))
    # Both are read on import. Starting BLAS threads costs more than our small products save.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        from gitlearn.adapters.models.onnx_encoder import Embedder
    except ImportError:
        raise MissingExtraError(*_EXTRA) from None
    return Embedder(*files)


def hub_cache() -> str:
    """Where huggingface_hub keeps models, worked out without the cost of importing it."""
    setting = os.environ.get
    home = setting("HF_HOME") or os.path.join(
        setting("XDG_CACHE_HOME") or "~/.cache", "huggingface"
    )
    hub = setting("HF_HUB_CACHE") or setting("HUGGINGFACE_HUB_CACHE") or os.path.join(home, "hub")
    return os.path.expandvars(os.path.expanduser(hub))


def _local_folder(model: str) -> str | None:
    # A repository must not be able to replace the default model with a folder of the same name.
    folder = os.path.expanduser(model)
    return os.path.abspath(folder) if model != DEFAULT_MODEL and os.path.isdir(folder) else None


def _snapshot(model: str) -> str | None:
    root = os.path.join(hub_cache(), "models--" + model.replace("/", "--"))
    try:
        with open(os.path.join(root, "refs", "main"), encoding="ascii") as ref:
            return os.path.join(root, "snapshots", ref.read().strip())
    except (OSError, ValueError):
        return None


def _files(folder: str) -> tuple[str, str] | None:
    """The weights and the tokenizer. The hub client gives a file its name only once it is whole."""
    tokenizer = os.path.join(folder, TOKENIZER)
    for name in WEIGHTS:
        weights = os.path.join(folder, name)
        with suppress(OSError):
            if os.path.getsize(weights) and os.path.getsize(tokenizer):
                return weights, tokenizer
    return None


def _fetch(model: str) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        from huggingface_hub import errors, hf_hub_download
    except ImportError:
        raise MissingExtraError(*_EXTRA) from None

    def fetched(name: str) -> bool:
        try:
            hf_hub_download(model, name, cache_dir=hub_cache())
        except errors.LocalEntryNotFoundError:  # the hub was not reached
            raise
        except errors.EntryNotFoundError:
            return False
        return True

    try:
        if fetched(TOKENIZER):
            any(map(fetched, WEIGHTS))
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise GitlearnError(
            "embeddings",
            f"'{model}' is neither a folder nor a model that you can read on Hugging Face: "
            "check the name, or set HF_TOKEN for a private one.",
        ) from None
    except Exception as error:  # each version of the client raises its own HTTP library's errors
        reason = str(error.__cause__ or error).strip().partition("\n")[0].partition(". ")[0]
        raise GitlearnError(
            "embeddings",
            f"Could not download {model} into {hub_cache()} ({reason}): "
            "check your connection and disk, or choose a local folder as the model.",
        ) from None


def _incomplete(model: str) -> GitlearnError:
    return GitlearnError(
        "embeddings", f"{model} holds no ONNX embedding model: choose one that has {_NEEDED}."
    )
