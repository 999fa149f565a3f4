"""The statistics scripts that a careful user would write: SciPy's tests, and a PDF with a figure for each endpoint.

They make no verdicts, tables, methods text or HTML. Run as ``python benchmarks/plain_tables.py FUNCTION ARGUMENT...``.
"""

import sys

import numpy as np
import pandas as pd
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from scipy import stats


def paired(table, out):
    """Each method against `reference`: paired t-tests, a line for each subject, and Bland-Altman plots."""
    with PdfPages(out) as pdf:
        for (target, metric), rows in pd.read_csv(table).groupby(["target", "metric"]):
            arms = rows.pivot_table("value", "subject", "method")
            figure = Figure(figsize=(8, 8), layout="constrained")
            first, *others = figure.subplots(arms.shape[1])
            first.plot(arms.columns, arms.T, color="grey", marker="o")
            first.set_title(f"{metric}, {target}")
            for axes, method in zip(others, arms.columns.drop("reference"), strict=True):
                test = stats.ttest_rel(arms[method], arms["reference"])
                axes.scatter((arms[method] + arms["reference"]) / 2, arms[method] - arms["reference"])
                axes.set_title(f"{method}: {np.round(test.confidence_interval(), 3)}, p = {test.pvalue:.3f}")
            pdf.savefig(figure)


def readers(table, out):
    """The Obuchowski-Rockette test of two modalities' AUC, with jackknife covariances, and each reader's ROC curve."""
    rows = pd.read_csv(table)
    ratings = rows.pivot_table("rating", ["modality", "reader"], "case")
    truth = rows.groupby("case")["truth"].first().to_numpy(bool)

    def areas(kept):
        sick, well = ratings.to_numpy()[:, kept & truth], ratings.to_numpy()[:, kept & ~truth]
        return stats.mannwhitneyu(sick, well, axis=1, method="asymptotic").statistic / sick.shape[1] / well.shape[1]

    cases = len(truth)
    gaps = np.subtract(*areas(np.ones(cases, bool)).reshape(2, -1))
    without = np.array([np.subtract(*areas(kept).reshape(2, -1)) for kept in ~np.eye(cases, dtype=bool)])
    between = (np.cov(without.T) * (cases - 1) ** 2 / cases)[~np.eye(len(gaps), dtype=bool)].mean()
    own = gaps.var(ddof=1) / len(gaps)
    variance = own + max(between, 0)
    p = stats.f.sf(gaps.mean() ** 2 / variance, 1, (len(gaps) - 1) * (variance / own) ** 2)
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    for values in ratings.to_numpy():
        called = values >= np.unique(values)[:, None]
        axes.plot(called[:, ~truth].mean(1), called[:, truth].mean(1))
    axes.set_title(f"Difference in AUC {gaps.mean():.3f}, p = {p:.4f}")
    figure.savefig(out)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
