"""What the user's own methods share: a check of their intensity scale, and a scan time."""

from abc import abstractmethod
from collections.abc import Mapping

from pydantic import PositiveFloat

from clinrecon.core.volume import Volume
from clinrecon.io.intensity import IntensityRule, describe_rule, match_intensity
from clinrecon.study.methods.method import Aligned, Method
from clinrecon.study.parts import Arm


class Foreign(Method):
    """A method whose results clinrecon did not make, and so checks."""

    description: str = ""
    """A sentence on the method, for the report."""
    intensity: IntensityRule | None = None
    """How to match the reference's scale: `least_squares`, `linear`, `per_slice`, a factor, or `none`. By default
    nothing is changed, and a case on a plainly different scale fails."""
    scan_time: PositiveFloat | None = None
    """Seconds of scanning, for the measure `scan_time`. A case's attribute `scan_time_<method>` takes precedence."""

    def describe(self) -> str:
        return " ".join(filter(None, [self.description, self.origin(), describe_rule(self.intensity)]))

    @abstractmethod
    def origin(self) -> str:
        """Whole sentences on where the images come from."""

    def align(self, image: Volume, reference: Volume) -> Aligned:
        matched = match_intensity(image, reference, self.intensity)
        return Aligned(matched, matched)

    def attributes(self, arm: Arm) -> Mapping[str, str]:
        """The case's own ``scan_time`` is the reference's, so it is replaced even where this arm has none."""
        return {"scan_time": arm.case.attributes.get(f"scan_time_{arm.method}") or str(self.scan_time or "")}
