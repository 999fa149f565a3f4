"""P-values adjusted within a family."""

from collections.abc import Sequence

from statsmodels.stats.multitest import multipletests

from clinrecon.stats.settings import Correction

_METHODS = {"hochberg": "simes-hochberg", "bh": "fdr_bh", "by": "fdr_by"}


def adjust(p_values: Sequence[float], correction: Correction = "holm") -> list[float]:
    """The adjusted p-values, in the order given. Leave out tests that gave none."""
    if correction == "none" or len(p_values) < 2:
        return list(p_values)
    return multipletests(p_values, method=_METHODS.get(correction, correction))[1].tolist()
