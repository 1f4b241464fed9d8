"""Finds a pretrained model's files and says which revision they are."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from cup.errors import CupError
from cup.hashing import hash_file, hash_json
from cup.model.architectures import architecture_of

# Weights only as safetensors: nothing is ever unpickled.
FILES = ["config.json", "generation_config.json", "tokenizer*.json", "model*.safetensors*"]
REQUIRED = ["config.json", "tokenizer.json", "model*.safetensors"]


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    revision: str


def locate(name: str) -> Checkpoint:
    """A local folder, or a model on the Hugging Face hub."""
    if Path(name).is_dir():
        folder = Path(name)
        revision = hash_json({file.name: hash_file(file) for file in checkpoint_files(folder)})
    else:
        folder = _download(name)
        revision = folder.name
    if missing := _missing(folder):
        raise CupError(f"The model {name!r} has no {missing[0]}. Save it with save_pretrained, or pick another.")
    return Checkpoint(folder, revision)


def locate_encoder(name: str) -> Checkpoint:
    """Also refuses a model that cannot be cut below its top layer."""
    checkpoint = locate(name)
    architecture_of(_config(checkpoint).get("model_type", "nameless"))
    return checkpoint


def locate_generator(name: str) -> Checkpoint:
    """Also refuses a model that does not turn one text into another."""
    checkpoint = locate(name)
    if not _config(checkpoint).get("is_encoder_decoder"):
        raise CupError(f"The model {name!r} cannot write keywords. Pick an encoder-decoder model, such as a T5.")
    return checkpoint


def anchored(name: str) -> str:
    """A folder's absolute path, which means the same from any working folder. A name on the hub stays as it is."""
    folder = Path(name).expanduser()
    return str(folder.absolute()) if folder.is_dir() else name


def checkpoint_files(folder: Path) -> list[Path]:
    return sorted(file for pattern in FILES for file in folder.glob(pattern))


def _missing(folder: Path) -> list[str]:
    return [pattern for pattern in REQUIRED if not any(folder.glob(pattern))]


def _config(checkpoint: Checkpoint) -> dict[str, Any]:
    path = checkpoint.folder / "config.json"
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise CupError(f"{path} is damaged. Download or save the model again.") from error


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    fetch = partial(snapshot_download, name, allow_patterns=FILES)
    try:
        with suppress(FileNotFoundError):
            # A whole copy on this machine wins: a nightly run neither needs the hub nor drifts with it.
            if not _missing(folder := Path(fetch(local_files_only=True))):
                return folder
        return Path(fetch())
    except Exception as error:  # the client raises from several unrelated families
        raise CupError(
            f"The model {name!r} is not a folder and could not be fetched from the Hugging Face hub "
            f"({type(error).__name__}). Check its name and your connection."
        ) from error
