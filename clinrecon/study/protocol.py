"""The schema of a protocol. It composes the stages' own settings, and a subclass adds each modality's physics."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PlainSerializer,
    SerializationInfo,
    ValidationInfo,
    field_validator,
    model_validator,
)

from clinrecon.cohorts import Cohort
from clinrecon.cohorts.case import CaseData
from clinrecon.cohorts.identity import at_path
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.core.document import find_document, load_document
from clinrecon.core.errors import suggest
from clinrecon.core.files import bundled
from clinrecon.core.record import REFERENCE, StageRecord
from clinrecon.core.registry import Registry
from clinrecon.core.rundir import LABELS
from clinrecon.core.settings import Settings, UserPath, chosen_from, key_error
from clinrecon.measures import MEASURES, Measure
from clinrecon.networks.inference import Precision
from clinrecon.reader_study.design import Design
from clinrecon.stats.settings import AnalysisSettings
from clinrecon.study.examiner import Examiner
from clinrecon.study.methods import AnyMethod
from clinrecon.study.methods.method import Method
from clinrecon.study.parts import Acquired
from clinrecon.study.segmenters import AnySegmenter


def _measure(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, Measure):
        return value
    if isinstance(value, str):
        value = {value: {}}
    if not isinstance(value, dict) or len(value) != 1:
        raise ValueError("a measure is a name, or a name with its settings, as in {nsd: {tolerance_mm: 2}}")
    ((name, settings),) = value.items()
    return MEASURES[str(name)].model_validate(settings or {}, context=info.context)


def _name(measure: Measure) -> str:
    return next(name for name in MEASURES if MEASURES[name] is type(measure))


def _named(measure: Measure, info: SerializationInfo) -> dict[str, Any]:
    return {_name(measure): measure.model_dump(mode="json", exclude_unset=info.exclude_unset)}


class Protocol(Settings):
    """A study."""

    format_version: Literal[1] = 1
    """The version of this schema."""
    name: str = Field(min_length=1)
    """The report's title, and the default run directory under `reports`."""
    modality: str
    """`mri` or `spect`."""
    seed: NonNegativeInt = 0
    """Seeds phantoms, masks, phase and noise, together with each case's name."""
    banner: str = ""
    """A label for every page of the report."""
    cohort: CohortSettings = CohortSettings(source="phantom")
    """The cases. `--data DIR` replaces them."""
    conditions: Mapping[str, Settings]
    """The faster or degraded acquisitions, by name. `{}` simulates nothing."""
    methods: dict[str, AnyMethod] = {}
    """The reconstructions to evaluate, by name. The arm `reference` is always added."""
    segmenter: AnySegmenter | None = None
    """Applied to every arm. Without a `type`, the tumour network."""
    measures: tuple[Annotated[Measure, BeforeValidator(_measure), PlainSerializer(_named)], ...] = ()
    """Names, or names with settings, as in `[dice, {nsd: {tolerance_mm: 2}}]`. A reader study needs none."""
    analysis: AnalysisSettings = AnalysisSettings()
    """The primary endpoint and the statistics."""
    reader_study: Design | None = None
    """The design of a blinded reading, for `clinrecon readers export`, which has a default one."""
    keep_images: Literal["all", "none"] | NonNegativeInt | tuple[str, ...] = "all"
    """The cases whose images stay in `images/`: all, none, the first so many, or a list of names. The report's
    panels come from these, and a new measure or segmenter reuses them."""
    templates: UserPath | None = None
    """A folder whose files take the place of the report's templates of the same name."""
    precision: Precision = "auto"
    """`auto` runs networks in bfloat16 where the hardware has it and a check against `fp32` passes."""

    cases_at_once: ClassVar[int] = 1
    """How many cases are in memory together, so that methods can batch them."""

    @field_validator("conditions", "methods", mode="before")
    @classmethod
    def _distinct_names(cls, named: Any) -> Any:
        if not isinstance(named, dict):
            return named
        taken = {"", REFERENCE, LABELS}
        for name in named:
            if str(name).strip().casefold() in taken:
                raise key_error(name, f"the name '{name}' is reserved, or differs from another by letter case alone")
            taken.add(str(name).strip().casefold())
        return {name: {} if value is None else value for name, value in named.items()}

    @model_validator(mode="after")
    def _has_purpose(self) -> Self:
        if not self.measures and self.reader_study is None:
            raise key_error("measures", "nothing is measured or read. Add `measures`, or `reader_study: {}`")
        if self.reader_study and self.keep_images in ("none", 0, ()):
            raise key_error("keep_images", "a reader study needs the images. Remove this key")
        return self

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        for key, part in (*(("methods", m) for m in self.methods.values()), ("segmenter", self.segmenter)):
            if part and part.modalities and self.modality not in part.modalities:
                raise key_error(key, f"{part.type} is for {', '.join(part.modalities)}, not {self.modality}")
        for method in self.methods.values():
            for name in set(method.conditions or ()) - self.conditions.keys():
                raise key_error("methods", f"there is no condition '{name}'. {suggest(name, self.conditions)}")
        metrics = [metric for measure in self.measures for metric in measure.definitions()]
        for metric in {metric for metric in metrics if metrics.count(metric) > 1}:
            raise key_error("measures", f"'{metric}' is measured twice. Keep one")
        if self.segmenter is None and (needy := [m for m in self.measures if "regions" in m.needs]):
            names = ", ".join(map(_name, needy))
            raise key_error(
                "measures",
                f"{names} need a segmenter. Add one, as in segmenter: {{weights: brats-unet-small}}",
            )
        return self

    def as_given(self) -> dict[str, Any]:
        """JSON that loads as exactly this protocol from any folder.

        Defaults are left out, since a default of 0 would come back as 0.0 and change the keys of stored results.
        """
        content = self.model_dump(mode="json", exclude_unset=True)
        for name, method in self.methods.items():
            resolved = {key for key, field in type(method).model_fields.items() if field.validate_default}
            content["methods"][name] |= method.model_dump(mode="json", include=resolved)
        return content

    @abstractmethod
    def open_cohort(self) -> Cohort:
        """List the cases without reading voxels, and refuse a cohort that does not suit the conditions."""

    @abstractmethod
    def arms(self, cohort: Cohort) -> dict[str, Method]:
        """The methods that run on this cohort, the reference first. Its jobs acquire under the condition ``""``."""

    def examiner(self, arms: Mapping[str, Method]) -> Examiner | None:
        """What gives the values of the measures that need one."""
        return None

    @abstractmethod
    def acquire(self, data: CaseData, condition: str, seed: int) -> Acquired:
        """Simulate a condition. ``seed`` is the case's own."""

    def reconstruct_plainly(self, acquisitions: Sequence[Acquired]) -> None:
        """Make their ``image`` together, where that is quicker than one by one."""

    def excerpt(self, data: CaseData, slices: int) -> CaseData:
        """A few central slices, on which to time the study. The whole case where slices do not stand alone."""
        return data

    @abstractmethod
    def condition_identity(self, condition: str) -> str:
        """A digest of all that decides ``acquire``, apart from the case and the seed."""

    @abstractmethod
    def describe(self, condition: str) -> StageRecord:
        """The condition for the methods section, with the sampling fraction that it declares."""


MODALITIES: Registry[type[Protocol]] = Registry(
    "modality",
    {"mri": "clinrecon.study.modalities.mri:MriProtocol", "spect": "clinrecon.study.modalities.spect:SpectProtocol"},
)

ProtocolSource = str | PathLike[str] | Mapping[str, Any]


def load_protocol(
    source: ProtocolSource, *, data: str | PathLike[str] | None = None, overrides: Sequence[str] = ()
) -> Protocol:
    """Validate a protocol file, a bundled protocol by name, or a mapping with the same content."""
    document = source if isinstance(source, Mapping) else find_document(source, bundled("protocols"))
    schema: Any = Annotated[Protocol, chosen_from(MODALITIES, key="modality")]
    protocol: Protocol = load_document(document, schema, overrides)
    return protocol if data is None else protocol.model_copy(update={"cohort": at_path(protocol.cohort, data)})
