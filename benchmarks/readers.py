"""Time the multi-reader test of AUC beside a plain jackknife, which ranks the cases again for each one left out."""

import numpy as np
from scipy.stats import f, rankdata
from timing import compare

from clinrecon.stats.readers.inference import orh
from clinrecon.stats.readers.merit import Placements


def areas(ratings, truth):
    diseased, normal = truth.sum(), (1 - truth).sum()
    return (rankdata(ratings, axis=-1) @ truth - diseased * (diseased + 1) / 2) / (diseased * normal)


def plain(ratings, truth):
    readers, n = ratings.shape[1:]
    without = np.array([areas(np.delete(ratings, case, -1), np.delete(truth, case)) for case in range(n)])
    covariance = np.cov((without[:, 0] - without[:, 1]).T) * (n - 1) ** 2 / n
    differences = np.subtract(*areas(ratings, truth))
    between = differences.var(ddof=1) / readers
    variance = between + max(covariance[~np.eye(readers, dtype=bool)].mean(), 0)
    return f.sf(differences.mean() ** 2 / variance, 1, (readers - 1) * (variance / between) ** 2)


def ours(ratings, truth):
    first, second = (Placements.of(each, truth, np.arange(len(truth))).jackknife() for each in ratings)
    return orh(first - second).p


def main():
    rng = np.random.default_rng(0)
    for readers, cases in ((5, 114), (12, 1000)):
        truth = np.arange(cases) % 2
        ratings = (truth + rng.normal(0, 0.7, (2, 1, cases)) + rng.normal(0, 0.7, (2, readers, cases))).round(1)
        given = ratings, truth
        print(f"p = {plain(*given):.10f} by the plain jackknife, and {ours(*given):.10f} by clinrecon")
        compare(
            f"{readers} readers, {cases} cases", lambda given=given: plain(*given), lambda given=given: ours(*given)
        )


if __name__ == "__main__":
    main()
