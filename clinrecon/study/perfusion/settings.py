"""The ``perfusion`` block of a protocol."""

from clinrecon.core.settings import UserPath
from clinrecon.study.examine import QuantifySettings


class StudyPerfusion(QuantifySettings):
    """How every arm's perfusion is measured: the settings of `clinrecon quantify`, and the normal limits."""

    limits: UserPath | dict[str, UserPath] | None = None
    """A file from `clinrecon normals` for every arm, or one for each named method. By default each arm gets its
    own limits from the study's normal cases, leaving out the subject that is scored."""
