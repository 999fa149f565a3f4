"""Rigid registration of a second scan of the same patient, with a check of its quality.

``register(image, reference, settings, seed=...)`` returns a ``Registration``, or raises ``InputError`` if the
check fails. ``registration.apply(volume)`` changes only the affine, so the image and its segmentation keep
their own voxels until ``onto_grid``. ``RegistrationSettings.description`` is the sentence for the methods
section.
"""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field
from scipy.ndimage import binary_erosion, map_coordinates
from scipy.spatial.transform import Rotation

from clinrecon.core.errors import InputError, suggest
from clinrecon.core.settings import Settings
from clinrecon.core.volume import Array, Volume

CITATION = "Lowekamp BC, Chen DT, Ibáñez L, Blezek D. The design of SimpleITK. Front Neuroinform 2013;7:45."
_WORKING_MM = 2.0
_SAMPLES = 40_000
_SMOOTHING_MM = (6.0, 3.0, 1.0)
_NEGLIGIBLE_VOXELS = 0.1
_FIX = "Check that both scans show the same patient in the same contrast."


class RegistrationSettings(Settings):
    """Rigid registration to the reference, for a method that was scanned separately."""

    channel: str | None = None
    """The channel that drives the registration; the others follow it. By default, the first."""
    least_correlation: float = Field(0.7, ge=-1, le=1)
    """A case fails if, once registered, its correlation with the reference inside the anatomy is lower."""

    @property
    def description(self) -> str:
        return (
            "Each image was registered rigidly to its reference by maximising their correlation with "
            "SimpleITK; a case failed if the correlation inside the anatomy stayed below "
            f"{self.least_correlation:g}."
        )


@dataclass(frozen=True)
class Registration:
    """A rigid motion.

    Attributes:
        matrix: 4x4, from the moving scan's RAS millimetres to the reference's.
        shift_mm: How far it moves the centre of the anatomy.
        correlation: With the reference, inside the anatomy, at about 2 mm resolution.
    """

    matrix: Array
    shift_mm: float
    rotation_degrees: float
    correlation: float

    def apply(self, volume: Volume) -> Volume:
        return replace(volume, affine=self.matrix @ volume.affine)


def register(
    image: Volume, reference: Volume, settings: RegistrationSettings | None = None, *, seed: int = 0
) -> Registration:
    """The rigid motion that best lays ``image`` on ``reference``. Under a tenth of a voxel counts as none."""
    settings = settings or RegistrationSettings()
    channel = settings.channel or image.channels[0]
    if channel not in image.channels:
        raise InputError(f"there is no channel '{channel}' to register", suggest(channel, image.channels))
    moving, fixed = _coarse(image, channel), _coarse(reference, channel)
    (centre, anatomy), (moving_centre, _) = _anatomy(fixed), _anatomy(moving)
    points = fixed.affine @ np.vstack([np.nonzero(anatomy), np.ones(anatomy.sum())])

    def correlation(motion: Array) -> float:
        indices = np.linalg.solve(moving.affine, motion) @ points
        values = map_coordinates(moving.data[0], indices[:3], order=1, mode="nearest")
        return float(np.corrcoef(values, fixed.data[0][anatomy])[0, 1]) if np.ptp(values) else 0.0

    centred = np.eye(4)
    centred[:3, 3] = moving_centre - centre
    motion = _optimise(moving, fixed, centre, max(np.eye(4), centred, key=correlation)[:3, 3], seed)
    furthest = np.linalg.norm(motion @ points - points, axis=0).max()
    if furthest < _NEGLIGIBLE_VOXELS * reference.spacing.min() or correlation(np.eye(4)) >= correlation(motion):
        motion = np.eye(4)
    if (score := correlation(motion)) < settings.least_correlation:
        cause = f"registration failed: the correlation is {score:.2f}, below {settings.least_correlation:g}"
        raise InputError(cause, _FIX)
    shift = float(np.linalg.norm(motion[:3] @ (*centre, 1) - centre))
    angle = float(np.degrees(Rotation.from_matrix(motion[:3, :3]).magnitude()))
    return Registration(np.linalg.inv(motion), shift, angle, score)


def _coarse(volume: Volume, channel: str) -> Volume:
    """One channel averaged over blocks of about 2 mm, and scaled to a largest value of 1."""
    blocks = np.maximum(np.minimum(_WORKING_MM / volume.spacing + 0.01, np.divide(volume.shape, 16)), 1).astype(int)
    counts = volume.shape // blocks
    if counts.min() < 4:
        raise InputError("the image has too few slices to be registered", "Leave registration out.")
    whole = volume[channel][*map(slice, counts * blocks)]
    if not np.ptp(whole):
        raise InputError(f"registration failed: channel {channel} is blank", _FIX)
    means = whole.reshape(np.column_stack([counts, blocks]).ravel()).mean(axis=(1, 3, 5))
    scaling = np.diag([*blocks, 1.0])
    scaling[:3, 3] = (blocks - 1) / 2
    return Volume(means[None] / np.abs(means).max(), volume.affine @ scaling)


def _anatomy(volume: Volume) -> tuple[Array, Array]:
    """The centre of the bright voxels, and those voxels without their rim, on which any two heads agree."""
    bright = volume.data[0] > volume.data.mean()
    interior = binary_erosion(bright, np.ones((3, 3, 1)), 2)
    centre = volume.affine[:3] @ (*np.mean(np.nonzero(bright), axis=1), 1)
    return centre, interior if interior.sum() > 100 and np.ptp(volume.data[0][interior]) else bright


def _optimise(moving: Volume, fixed: Volume, centre: Array, shift: Array, seed: int) -> Array:
    """The 4x4 motion from the fixed image's millimetres to the moving image's."""
    import SimpleITK as sitk

    def converted(volume: Volume) -> sitk.Image:
        result = sitk.GetImageFromArray(volume.slices[0].astype(np.float32))
        result.SetSpacing(volume.spacing.tolist())
        result.SetOrigin(volume.affine[:3, 3].tolist())
        result.SetDirection((volume.affine[:3, :3] / volume.spacing).ravel().tolist())
        return result

    transform = sitk.Euler3DTransform(centre.tolist(), 0, 0, 0, shift.tolist())
    method = sitk.ImageRegistrationMethod()
    # One work unit fixes the order of the sums, and SimpleITK reads a seed of 0 as "use the clock".
    method.SetNumberOfWorkUnits(1)
    method.SetMetricAsCorrelation()
    method.SetMetricSamplingStrategy(method.RANDOM)
    method.SetMetricSamplingPercentage(min(_SAMPLES / fixed.data.size, 1), seed % 2**31 + 1)
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(2.0, 0.01, 150, 0.6, 1e-10)
    method.SetOptimizerScalesFromPhysicalShift()
    method.SetShrinkFactorsPerLevel([1] * len(_SMOOTHING_MM))
    method.SetSmoothingSigmasPerLevel(_SMOOTHING_MM)
    method.SetInitialTransform(transform, inPlace=True)
    try:
        method.Execute(converted(fixed), converted(moving))
    except RuntimeError:
        raise InputError("registration failed: the scans do not overlap", _FIX) from None
    motion = np.eye(4)
    motion[:3, :3] = np.reshape(transform.GetMatrix(), (3, 3))
    motion[:3, 3] = transform.TransformPoint((0.0, 0.0, 0.0))
    return motion
