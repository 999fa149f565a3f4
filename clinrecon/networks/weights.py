"""Finding, loading and saving weights. Loading never runs code from the file."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated

import torch
from pydantic import BeforeValidator, ValidationInfo
from safetensors.torch import save
from torch import Tensor, nn

from clinrecon.core.errors import InputError, newer_format, suggest
from clinrecon.core.files import atomic
from clinrecon.core.hashing import file_digest
from clinrecon.core.settings import Settings, beside_document
from clinrecon.networks.architecture import AnyArchitecture
from clinrecon.networks.fingerprint import SAME_HEART, SAME_IMAGE, similarity
from clinrecon.networks.swinmr_checkpoint import from_authors, is_authors_layout
from clinrecon.networks.tensors import build_for, fill, read_tensors

FORMAT_VERSION = 1
BUNDLED = Path(__file__).with_name("bundled")
UNKNOWN_TRAINING = "Its training data and budget are unknown."

_METADATA_KEY = "clinrecon"
_HUB = "hf://"
_HUB_FILE = "model.safetensors"
_REPLACE = "Give weights from 'clinrecon train', or a SwinMR checkpoint in the authors' layout."


class ModelCard(Settings):
    """What a weights file says of itself."""

    format_version: int = FORMAT_VERSION
    architecture: AnyArchitecture
    training: str = UNKNOWN_TRAINING
    channels: tuple[str, ...] = ()
    """The contrasts it was trained on; for a segmenter, in input order."""
    fingerprints: tuple[str, ...] | None = None
    """Of every image it was trained or validated on. None for weights from elsewhere."""
    simulated_only: bool = False
    """Whether it has seen phantoms alone."""
    domain: str | None = None
    """A check, by name, that an image must pass for a verdict to rest on this network."""
    phantoms: tuple[str, ...] = ()
    """The digests of any phantoms that it was trained on and that a study could meet."""
    scanner: str | None = None
    """For SPECT, the digest of the geometry and system matrix whose projections it was trained on."""
    voxel_mm: float | None = None
    """For SPECT, the size of the voxels that it was trained on."""

    def has_seen(self, fingerprints: Sequence[str]) -> bool:
        return similarity(fingerprints, self.fingerprints or ()) >= (SAME_HEART if self.scanner else SAME_IMAGE)


@dataclass(frozen=True)
class Weights:
    """A network ready for inference, with where it came from. ``card`` is None for a foreign architecture."""

    name: str
    sha256: str
    module: nn.Module
    card: ModelCard | None


def load(name_or_path: str | PathLike[str]) -> nn.Module:
    """The network with a bundled name, in a file or on the Hugging Face hub, in float32 and evaluation mode."""
    return open_weights(name_or_path).module


def open_weights(name_or_path: str | PathLike[str], *, expect: str | None = None) -> Weights:
    """Load weights, refusing any architecture but ``expect``."""
    path = locate(str(name_or_path))
    state, metadata = read_tensors(path)
    if _METADATA_KEY in metadata:
        card = _read_card(metadata[_METADATA_KEY], path)
    elif is_authors_layout(state):
        card, state = _authors(state, path)
    else:
        raise InputError("these weights are of no architecture that clinrecon knows", _REPLACE, path)
    if expect and card.architecture.type != expect:
        cause = f"these are {card.architecture.type} weights where {expect} weights are needed"
        raise InputError(cause, "Give the weights of that network.", path)
    return Weights(path.stem, file_digest(path), fill(build_for(card.architecture, state, path), state, path), card)


def save_weights(path: Path, state: dict[str, Tensor], card: ModelCard, dtype: torch.dtype) -> None:
    """Write a safetensors file with floating-point tensors in ``dtype`` and the card as metadata."""
    tensors = {key: (t.to(dtype) if t.is_floating_point() else t).cpu().contiguous() for key, t in state.items()}
    with atomic(path) as scratch:
        scratch.write_bytes(save(tensors, {_METADATA_KEY: card.model_dump_json()}))


def locate(source: str) -> Path:
    """The file behind a bundled name, a path, a model's folder or a hub id, which is downloaded if need be."""
    source = _resolve(source, Path(source))
    if source.startswith(_HUB):
        return _download(source)
    return _bundled().get(source, Path(source))


def _bundled() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUNDLED.glob("*.safetensors"))}


def _resolve(source: str, path: Path) -> str:
    if source in _bundled() or source.startswith(_HUB):
        return source
    if path.is_file():
        return str(path)
    if (path / _HUB_FILE).is_file():
        return str(path / _HUB_FILE)
    # A mistyped path must not be sent to the hub, so an id has no suffix and no local folder of that name.
    if re.fullmatch(r"\w[\w-]*/[\w-]+", source) and not path.parent.exists():
        return _HUB + source
    fix = f"Give a file, a hub id or a bundled name. {suggest(source, _bundled())}"
    raise InputError("there are no such weights", fix, source)


def _download(source: str) -> Path:
    from huggingface_hub import hf_hub_download

    *repository, file = (*source.removeprefix(_HUB).split("/", 2), _HUB_FILE)[:3]
    try:
        return Path(hf_hub_download("/".join(repository), file))
    except Exception as error:  # The hub's client raises the errors of whichever HTTP library it uses.
        cause = f"the weights could not be downloaded ({type(error).__name__})"
        raise InputError(cause, "Check the id and the connection, or give a file.", source) from None


def _read_card(text: str, path: Path) -> ModelCard:
    try:
        content = json.loads(text)
        if content["format_version"] > FORMAT_VERSION:
            raise newer_format(content["format_version"], path)
        return ModelCard.model_validate(content)
    except InputError:
        raise
    except (KeyError, RecursionError, TypeError, ValueError):
        raise InputError("the weights' description of their network is damaged", _REPLACE, path) from None


def _authors(state: dict[str, Tensor], path: Path) -> tuple[ModelCard, dict[str, Tensor]]:
    try:
        size, renamed = from_authors(state)
    except (ArithmeticError, IndexError, ValueError):
        raise InputError("the tensors' shapes are not those of a SwinMR network", _REPLACE, path) from None
    return ModelCard(architecture=size), renamed


def _in_document(source: object, info: ValidationInfo) -> str:
    return _resolve(str(source), beside_document(Path(str(source)), info))


WeightsSource = Annotated[str, BeforeValidator(_in_document)]
"""A bundled name, a hub id, or a path from the protocol's folder."""
