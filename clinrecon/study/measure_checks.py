"""A protocol's measures held against its cohort and methods, before anything is computed."""

from collections.abc import Sequence

from clinrecon.core.errors import InputError
from clinrecon.measures.measure import Probe
from clinrecon.study.protocol import Protocol


def check_measures(protocol: Protocol, channels: Sequence[str]) -> None:
    """Refuse measures that cannot be taken, and load the networks of those that can."""
    for measure in protocol.measures:
        names = ", ".join(measure.definitions())
        if "kspace" in measure.needs and protocol.modality != "mri":
            raise InputError(f"a study of {protocol.modality} cannot measure {names}", "Remove that from `measures`.")
        readers = [name for name, method in protocol.methods.items() if not method.computes]
        if isinstance(measure, Probe) and readers:
            cause = f"measuring {names} changes each case before acquisition, which {readers[0]}'s files cannot follow"
            raise InputError(cause, "Run that method as `python` or `onnx`, or remove it or the measure.")
        measure.check(channels)
