"""Training a network to turn a few-view cardiac scan into the image of the whole scan."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator
from torch import Tensor, nn

from clinrecon.cohorts import Cohort, CohortSettings
from clinrecon.cohorts.case import CaseData
from clinrecon.cohorts.perfusion import perfusion_cohort
from clinrecon.cohorts.projections import ProjectionData
from clinrecon.cohorts.torso import Simulation
from clinrecon.core.errors import InputError
from clinrecon.core.hashing import code_digest, digest
from clinrecon.core.settings import Settings, UserPath
from clinrecon.core.volume import Volume
from clinrecon.networks.architecture import Architecture
from clinrecon.networks.fewview import Lattice
from clinrecon.networks.inference import default_device, predict
from clinrecon.networks.tipnet import TipNetSize
from clinrecon.spect.acquisition import Camera, SpectCondition
from clinrecon.spect.mlem import MlemSettings
from clinrecon.spect.projector import BATCH
from clinrecon.spect.scanner import load_scanner
from clinrecon.training.adversary import Adversary
from clinrecon.training.pairs import image_pair, projection_pairs
from clinrecon.training.task import Prepared, Task
from clinrecon.training.volume_losses import WassersteinCritic, regional_mae, sobel_mae, ssim_loss

_DATA_RANGE = 2.0
"""Of SSIM, in units of the myocardium. A reconstruction's maximum is about that."""
_GAIN = 0.15
"""The standard deviation of the logarithm of each example's random gain."""


class CriticSize(Settings):
    """The critic: 3x3x3 convolutions, pooling to 4x4, and two dense layers."""

    widths: tuple[PositiveInt, ...] = Field((64, 64, 128, 128, 256, 256), min_length=1)
    """Channels of each convolution."""
    strides: tuple[PositiveInt, ...] = (1, 2, 1, 2, 1, 2)
    """Stride of each."""
    hidden: PositiveInt = 1024
    """Units of the first dense layer."""
    updates: PositiveInt = 4
    """Its updates for each of the network's."""

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if len(self.widths) != len(self.strides):
            raise ValueError("give one stride for each width")
        return self


class FewView(Task):
    """Few-view scans in, MLEM of the whole scan out. Cases are phantoms, projections of several angles, or pairs of
    images as two channels: the few-view image and then its target."""

    type: str = "fewview"
    scanner: UserPath | None = None
    """The camera's geometry, as in a protocol."""
    matrix: UserPath | None = None
    """Your own system matrix, as in a protocol."""
    simulation: Simulation = Simulation()
    """The phantoms and their scans."""
    reference: MlemSettings = MlemSettings()
    """How the target and the network's input image are reconstructed."""
    condition: SpectCondition = SpectCondition(angles=1)
    """The part of each scan that the network is given."""
    slices: PositiveInt | None = None
    """Slices in an example. By default, the whole volume."""
    ssim: NonNegativeFloat = 0.8
    """Weight of the SSIM loss, beside a mean absolute error of weight 1."""
    sobel: NonNegativeFloat = 0.1
    """Weight of the mean absolute error of Sobel edges."""
    regional: NonNegativeFloat = 0
    """Weight of the error of 3x3x3 means in the middle half of each slice, where the heart lies. The paper has none."""
    pnet: NonNegativeFloat = 0.1
    """Weight of those three on the image of TIP-Net's projection network."""
    adversarial: NonNegativeFloat = 0.005
    """Weight of the critic's score. With 0 there is no critic."""
    critic: CriticSize = CriticSize()
    """The critic's sizes."""

    architectures: ClassVar[tuple[str, ...]] = ("cnn3d", "dual_cnn3d", "sstrans3d", "tipnet")
    score_name: ClassVar[str] = "PSNR gain (dB)"
    cases_at_once: ClassVar[int] = BATCH
    keeps_phantoms: ClassVar[bool] = True

    @cached_property
    def camera(self) -> Camera:
        return Camera(load_scanner(self.scanner), self.matrix, self.reference, default_device().type)

    def open_cohort(self, settings: CohortSettings, seed: int) -> Cohort:
        return perfusion_cohort(settings, self.simulation, self.camera, seed=seed, training=True)

    def card_facts(self) -> dict[str, Any]:
        return {"scanner": self.camera.geometry, "voxel_mm": self.camera.scanner.grid.voxel_mm}

    def preparation(self, network: Architecture) -> str:
        return digest(self.camera.digest, self.condition.model_dump(), code_digest(image_pair.__module__))

    def prepare_all(self, cases: Sequence[CaseData], network: Architecture) -> list[tuple[Prepared, Volume]]:
        scans = [data for data in cases if isinstance(data, ProjectionData)]
        if any(scan.projections().angles <= (self.condition.angles or 0) * self.condition.fraction for scan in scans):
            cause = "a scan holds no more than the network would be given, so there is no target to learn"
            raise InputError(cause, "Give projections of several angles, or set task.condition.fraction.")
        pairs = iter(projection_pairs(scans, self.condition, self.camera) if scans else ())
        return [
            next(pairs) if isinstance(data, ProjectionData) else (self.prepare(data, network), data.image)
            for data in cases
        ]

    def prepare(self, data: CaseData, network: Architecture) -> Prepared:
        if len(data.image.channels) != 2:
            cause = "training on images needs two for each case: the few-view image and its target"
            raise InputError(cause, "Give a manifest with a column for each, in that order, or give projections.")
        lattice = Lattice(data.image, self.camera.scanner.grid.voxel_mm)
        given, target = lattice.enter(data.image)
        return image_pair(given[None], target[None])

    def draw(self, cases: Sequence[Prepared], network: Architecture, rng: np.random.Generator) -> list[Tensor]:
        if len({case["image"].shape for case in cases}) > 1:
            raise InputError("the training images differ in size", "Set batch to 1.")
        depth = cases[0]["image"].shape[1]
        count = min(self.slices or depth, depth)
        # Slabs lie more often in the middle, where the heart is, and often enough against either end.
        first = int(np.clip(round(rng.beta(1.5, 1.5) * (depth - count // 2)) - count // 4, 0, depth - count))
        gain = torch.from_numpy(np.exp(rng.normal(0, _GAIN, (len(cases), 1, 1, 1, 1)))).float()
        image, *views = (torch.stack(each) for each in zip(*(_inputs(case, network) for case in cases), strict=True))
        target = torch.stack([case["target"][:, first : first + count] for case in cases]).float()
        # The projection network cannot know the gain, so its inputs get it too.
        views = [each * gain.view(-1, *[1] * (each.ndim - 1)) for each in views]
        return [image * gain, *views, torch.arange(first, first + count).expand(len(cases), -1), target * gain]

    def arguments(self, batch: Sequence[Tensor]) -> Sequence[Tensor]:
        return batch[:-1]

    def losses(self, output: Tensor, batch: Sequence[Tensor]) -> dict[str, Tensor]:
        terms = self._terms(output[:, :1], batch[-1])
        if output.shape[1] > 1:
            terms["pnet"] = self.pnet * torch.stack(list(self._terms(output[:, 1:], batch[-1]).values())).sum()
        if self.regional:
            terms["regional"] = self.regional * regional_mae(output[:, :1] - batch[-1])
        return terms

    def _terms(self, made: Tensor, target: Tensor) -> dict[str, Tensor]:
        error = made - target
        return {
            "mae": error.abs().mean(),
            "ssim": self.ssim * ssim_loss(made, target, _DATA_RANGE),
            "sobel": self.sobel * sobel_mae(error),
        }

    def adversary(self, network: Architecture) -> Adversary | None:
        return WassersteinCritic(weight=self.adversarial, **dict(self.critic)) if self.adversarial else None

    def score(self, module: nn.Module, case: Prepared, network: Architecture) -> float:
        inputs, target = _inputs(case, network), case["target"][0].float()
        made = predict(module, tuple(each[None] for each in inputs))[0, 0].clamp_min(0)
        return 10 * float(((inputs[0][0] - target).square().mean() / (made - target).square().mean()).log10())


def _inputs(case: Prepared, network: Architecture) -> list[Tensor]:
    if not isinstance(network, TipNetSize):
        return [case["image"].float()]
    if "counts" not in case:
        raise InputError("tipnet needs projections, and was given images", "Train an image-only network on them.")
    size = network.pnet
    found = (tuple(case["image"].shape[:0:-1]), *case["counts"].shape[:2])
    if found != (size.grid, size.views, size.pixels):
        fix = f"Set network.pnet's grid, views and pixels to {list(found[0])}, {found[1]} and {found[2]}."
        raise InputError("the network's sizes are not those of the scanner", fix)
    return [case["image"].float(), case["back"], case["counts"]]
