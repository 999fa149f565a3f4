"""The choices that commands offer. Importing them loads no library, so that ``--help`` stays quick."""

from typing import Literal

TestName = Literal["paired_t", "wilcoxon", "bootstrap", "welch", "mann_whitney"]
Correction = Literal["holm", "bonferroni", "hochberg", "bh", "by", "none"]
Weighting = Literal["unweighted", "linear", "quadratic", "ordinal"]
