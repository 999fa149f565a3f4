"""A user's ONNX model as a method."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from clinrecon.core.errors import InputError
from clinrecon.core.hashing import digest, file_digest
from clinrecon.core.settings import UserPath
from clinrecon.core.volume import Volume
from clinrecon.study.methods.foreign import Foreign
from clinrecon.study.methods.slicewise import apply_network
from clinrecon.study.parts import Arm, Job
from clinrecon.study.store import Store


class OnnxMethod(Foreign):
    """A model that maps float32 (1, 1, row, column) slices of the plain reconstruction to slices of that shape."""

    type: str = "onnx"
    path: UserPath
    """The `.onnx` file. It needs the extra `onnx`."""
    normalise: bool = True
    """Whether the model sees each slice divided by its maximum, which is restored afterwards."""

    @cached_property
    def _model(self) -> nn.Module:
        try:
            from onnxruntime import InferenceSession
        except ImportError:
            raise InputError("ONNX models need onnxruntime", "Run: pip install onnxruntime") from None
        try:
            session = InferenceSession(self.path, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no base class.
            cause = f"the model cannot be loaded ({type(error).__name__})"
            raise InputError(cause, "Check the path, and that the file is an ONNX model.", self.path) from None
        if [(len(each.shape), each.type) for each in session.get_inputs()] != [(4, "tensor(float)")]:
            cause = "the model does not take one float32 input with axes (batch, 1, row, column)"
            raise InputError(cause, "Export it so, or call it from a method of type python.", self.path)
        return _Session(session)

    @property
    def refines(self) -> bool:
        return True

    def check(self, arms: Sequence[Arm]) -> None:
        _ = self._model

    def identity(self, store: Store) -> str:
        # Large models keep their tensors in files beside the graph, which names them.
        graph = self.path.read_bytes()
        beside = [path for path in sorted(self.path.parent.iterdir()) if path.is_file() and path.name.encode() in graph]
        return digest(super().identity(store), [file_digest(path) for path in (self.path, *beside)])

    def origin(self) -> str:
        return (
            f"The user's own ONNX model (SHA-256 {file_digest(self.path)[:12]}) refined each slice of the plain "
            "reconstruction; whether it had seen these cases is unknown."
        )

    def reconstruct(self, job: Job) -> Volume:
        return apply_network(self._model, job.acquire().image, normalise=self.normalise)


class _Session(nn.Module):
    """An onnxruntime session as a module, so that it takes the same path as torch networks."""

    def __init__(self, session: Any) -> None:
        super().__init__()
        self.session, self.input = session, session.get_inputs()[0]

    def forward(self, batch: Tensor) -> Tensor:
        size = tuple(batch.shape[2:])
        if any(
            isinstance(fixed, int) and fixed != side for fixed, side in zip(self.input.shape[2:], size, strict=True)
        ):
            cause = f"the model takes slices of {tuple(self.input.shape[2:])} pixels, and these have {size}"
            raise InputError(cause, "Export it with dynamic axes.")
        return torch.cat(
            [torch.from_numpy(self.session.run(None, {self.input.name: item[None].numpy()})[0]) for item in batch]
        )
