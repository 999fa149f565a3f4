"""How like the reference arm's image an arm's image is, per channel."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from clinrecon.core.citations import SWINMR
from clinrecon.core.errors import InputError
from clinrecon.core.volume import Array
from clinrecon.measures.measure import Evidence, Measure, Value
from clinrecon.measures.similarity import SliceSimilarity

PSNR_CEILING_DB = 100.0
_CEILING_NOTE = f"identical to the reference within rounding; PSNR is capped at {PSNR_CEILING_DB:g} dB"
_WANG = (
    "Wang Z, Bovik AC, Sheikh HR, Simoncelli EP. Image quality assessment: from error visibility to "
    "structural similarity. IEEE Trans Image Process 2004;13:600."
)


@dataclass(frozen=True)
class _Channel:
    """One channel of both images as (slice, row, column), and figures for each slice.

    Attributes:
        error: The mean squared difference.
        power: The reference's mean square.
        low: The reference's minimum, as ``high`` is its maximum.
    """

    image: Array
    reference: Array
    error: Array
    power: Array
    low: Array
    high: Array

    @property
    def peak(self) -> float:
        return float(self.high.max())


def _channels(evidence: Evidence) -> dict[str, _Channel]:
    channels = {}
    for name in evidence.image.channels:
        image, reference = evidence.image[name].T, evidence.reference[name].T
        figures = np.empty((len(image), 4))
        for row, ours, theirs in zip(figures, image, reference, strict=True):
            gap = np.subtract(ours, theirs, dtype=np.float32)
            row[:] = _mean_square(gap), _mean_square(theirs), theirs.min(), theirs.max()
        channels[name] = channel = _Channel(image, reference, *figures.T)
        if not np.isfinite(figures).all():
            raise InputError(f"channel {name} has NaN or infinite voxels", "Check the method's output.")
        if channel.peak <= 0 or (channel.low == channel.high).all():
            raise InputError(f"the reference's channel {name} has no positive signal", "Check the reference.")
    return channels


def _mean_square(values: Array) -> float:
    values = values.astype(np.float32, copy=False)
    return float(np.vecdot(values, values).sum(dtype=float)) / values.size


def decibels(relative_error: Array | float) -> Array:
    return -10 * np.log10(np.maximum(relative_error, 10 ** (-PSNR_CEILING_DB / 10)))


class _Fidelity(Measure):
    metric: ClassVar[str]
    definition: ClassVar[str]

    def definitions(self) -> dict[str, str]:
        return {self.metric: self.definition}

    def compute(self, evidence: Evidence) -> list[Value]:
        if evidence.is_reference:
            return []
        scores = {name: float(self.score(channel)) for name, channel in evidence.shared(_channels).items()}
        return [Value(name, self.metric, score, self.note(score)) for name, score in scores.items()]

    @abstractmethod
    def score(self, channel: _Channel) -> float: ...

    def note(self, score: float) -> str:
        return ""


class Psnr(_Fidelity):
    """Peak signal-to-noise ratio."""

    metric = "psnr"
    definition = "PSNR over the whole volume, with the reference's maximum as the peak, capped at 100 dB."

    def score(self, channel: _Channel) -> float:
        return float(decibels(channel.error.mean() / channel.peak**2))

    def note(self, score: float) -> str:
        return _CEILING_NOTE if score >= PSNR_CEILING_DB else ""


class Ssim(_Fidelity):
    """Structural similarity."""

    metric = "ssim"
    definition = (
        "SSIM in uniform 7x7 windows with sample covariances (K1 0.01, K2 0.03) and the reference volume's "
        "maximum as the data range, averaged over the slices in which the reference is not empty."
    )
    citations = (_WANG,)

    def score(self, channel: _Channel) -> float:
        similarity, peak = SliceSimilarity(*channel.image.shape[1:]), channel.peak
        filled = np.flatnonzero((channel.high != 0) | (channel.low != 0))
        return float(np.mean([similarity(channel.image[k], channel.reference[k], peak) for k in filled]))


class Rmse(_Fidelity):
    """Root-mean-square error."""

    metric = "rmse"
    unit: Literal["peak", "image"] = "peak"
    """`peak` divides by the reference's maximum, since MR intensities mean nothing from case to case. `image`
    keeps the image's own units."""

    def definitions(self) -> dict[str, str]:
        unit = "as a share of the reference's maximum" if self.unit == "peak" else "in the image's units"
        return {self.metric: f"Root-mean-square difference over the whole volume, {unit}."}

    def score(self, channel: _Channel) -> float:
        return float(np.sqrt(channel.error.mean())) / (channel.peak if self.unit == "peak" else 1)


class Nmse(_Fidelity):
    """Normalised mean squared error."""

    metric = "nmse"
    definition = "The summed squared difference over the reference's summed square, over the whole volume."

    def score(self, channel: _Channel) -> float:
        return float(channel.error.sum() / channel.power.sum())


class PaperPsnr(Psnr):
    """PSNR by the conventions of the SwinMR code."""

    metric = "psnr_paper"
    definition = (
        "PSNR as in the SwinMR code: per slice, after scaling both images so that the reference slice spans "
        "0 to 1, capped at 100 dB and averaged over the slices in which the reference is not constant."
    )
    citations = (SWINMR,)

    def score(self, channel: _Channel) -> float:
        span = channel.high - channel.low
        return float(decibels(channel.error[span > 0] / span[span > 0] ** 2).mean())


class PaperSsim(_Fidelity):
    """SSIM by the conventions of the SwinMR code."""

    metric = "ssim_paper"
    definition = (
        "SSIM as in the SwinMR code: per slice, after scaling both images so that the reference slice spans "
        "0 to 1, with a data range of 2 (twice the true range, which raises the score), averaged over the "
        "slices in which the reference is not constant."
    )
    citations = (_WANG, SWINMR)

    def score(self, channel: _Channel) -> float:
        similarity = SliceSimilarity(*channel.image.shape[1:])
        slices = zip(channel.image, channel.reference, channel.low.tolist(), channel.high.tolist(), strict=True)
        scores = [similarity(a - low, b - low, 2 * (high - low)) for a, b, low, high in slices if high > low]
        return float(np.mean(scores))
