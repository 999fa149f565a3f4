"""TIP-Net and its three image-only baselines as methods."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from torch import Tensor

from clinrecon.core.citations import TIPNET
from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.networks.fewview import restore
from clinrecon.networks.tipnet import TipNetSize
from clinrecon.networks.weights import Weights
from clinrecon.spect.acquisition import Camera, SpectCondition, reconstruct_together
from clinrecon.spect.views import projection_views
from clinrecon.study.methods.mlem import ProjectionMethod
from clinrecon.study.methods.network import NetworkMethod
from clinrecon.study.parts import Arm, Job, Setting

_SCALING = (
    "It saw the image divided by the 99th percentile of its central part. Negative values were set to zero, and "
    "blank voxels stayed blank."
)


class _FewView(NetworkMethod):
    modalities: ClassVar[tuple[str, ...]] = ("spect",)
    citations: ClassVar[tuple[str, ...]] = (TIPNET,)
    noun: ClassVar[str]

    @property
    def refines(self) -> bool:
        return True

    def describe(self) -> str:
        return f"{self.noun} refined the scan's plain reconstruction. {_SCALING}"

    def recipe_keys(self, setting: Setting) -> Mapping[str, Any]:
        protocol = setting.protocol
        keys = protocol.model_dump(mode="json", include={"scanner", "matrix", "reference"})
        if cut := [each for each in self._conditions(setting) if each.simulates]:
            keys["condition"] = cut[0].model_dump()
        return {f"task.{key}": value for key, value in keys.items()}

    def reconstruct(self, job: Job) -> Volume:
        return self._restore(job)

    def _conditions(self, setting: Setting) -> list[SpectCondition]:
        return [setting.protocol.conditions[name] for name in self.conditions or setting.protocol.conditions]

    def _restore(self, job: Job, views: tuple[Tensor, ...] = (), channel: int = 0) -> Volume:
        weights, image = self.network(job.arm.case), job.acquire().image
        if len(image.channels) > 1:
            raise InputError(f"{self.type} takes one cardiac SPECT volume", "Give a file with one volume.")
        assert weights.card is not None
        voxel_mm = weights.card.voxel_mm or float(image.spacing.min())
        return restore(weights.module, image, voxel_mm, views, channel=channel)


class Cnn3dMethod(_FewView):
    """A 3-D CNN that refines a few-view image. It needs no projections."""

    type: str = "cnn3d"
    noun: ClassVar[str] = "A 3-D CNN"


class DualCnn3dMethod(_FewView):
    """Two 3-D CNNs in turn: TIP-Net without its projection inputs."""

    type: str = "dual_cnn3d"
    noun: ClassVar[str] = "A chain of two 3-D CNNs"


class SSTrans3dMethod(_FewView):
    """A transformer that refines a few-view image slice by slice. It needs no projections."""

    type: str = "sstrans3d"
    noun: ClassVar[str] = "A slice-by-slice transformer, which stands in for the unpublished SSTrans-3D,"


class TipNetMethod(_FewView, ProjectionMethod):
    """TIP-Net, which reads the projections as well as the image. Its weights are tied to one scanner."""

    type: str = "tipnet"
    output: Literal["final", "pnet"] = "final"
    """`pnet` gives the image that the projection network makes, before the 3-D CNNs."""

    def describe(self) -> str:
        if self.output == "pnet":
            return (
                "TIP-Net's projection network alone made the image from the counts and their back-projection. The "
                "plain reconstruction gave only its intensity scale and its blank rim."
            )
        return (
            "TIP-Net made an image from the counts and their back-projection, and joined it with the scan's plain "
            f"reconstruction. {_SCALING}"
        )

    def check(self, arms: Sequence[Arm]) -> None:
        ProjectionMethod.check(self, arms)
        super().check(arms)

    def forecast(self, setting: Setting) -> list[str]:
        protocol = setting.protocol
        for condition in self._conditions(setting) if not self.train else ():
            self._check_scan(self.networks()[0], protocol.camera, condition.angles or protocol.whole_angles)
        return super().forecast(setting)

    def reconstruct(self, job: Job) -> Volume:
        return self.reconstruct_all([job])[0]

    def reconstruct_all(self, jobs: Sequence[Job]) -> list[Volume]:
        scans = self.scans(jobs)
        for job, scan in zip(jobs, scans, strict=True):
            self._check_scan(self.network(job.arm.case), scan.camera, scan.projections.angles)
        reconstruct_together(scans, scans[0].camera.plain)
        channel = int(self.output == "pnet")
        return [self._restore(job, views, channel) for job, views in zip(jobs, projection_views(scans), strict=True)]

    def _check_scan(self, weights: Weights, camera: Camera, angles: int) -> None:
        assert weights.card is not None
        size = weights.card.architecture
        assert isinstance(size, TipNetSize)
        if weights.card.scanner != camera.geometry:
            cause = f"{weights.name} learned another scanner's geometry or system matrix, and cannot read these counts"
            raise InputError(cause, "Train or fine-tune it for this scanner, or use an image-only network.")
        if (views := angles * len(camera.scanner.pinholes)) != size.pnet.views:
            cause = f"{weights.name} reads {size.pnet.views} projections, and the scan has {views}"
            raise InputError(
                cause, f"Keep {size.pnet.views * angles // views} of its angles, as with `angles` in a condition."
            )
