"""The sources of the statistical methods, and their numbering."""

from clinrecon.report.model import Block, Items

SOURCES = {
    "holm": "Holm S. A simple sequentially rejective multiple test procedure. Scand J Stat 1979;6:65-70.",
    "hochberg": "Hochberg Y. A sharper Bonferroni procedure for multiple tests of significance. "
    "Biometrika 1988;75:800-802.",
    "bh": "Benjamini Y, Hochberg Y. Controlling the false discovery rate: a practical and powerful approach to "
    "multiple testing. J R Stat Soc B 1995;57:289-300.",
    "by": "Benjamini Y, Yekutieli D. The control of the false discovery rate in multiple testing under dependency. "
    "Ann Stat 2001;29:1165-1188.",
    "ranks": "Hodges JL, Lehmann EL. Estimates of location based on rank tests. Ann Math Stat 1963;34:598-611.",
    "bootstrap": "Efron B, Tibshirani RJ. An Introduction to the Bootstrap. Chapman & Hall, 1993.",
    "tost": "Schuirmann DJ. A comparison of the two one-sided tests procedure and the power approach for assessing "
    "the equivalence of average bioavailability. J Pharmacokinet Biopharm 1987;15:657-680.",
    "limits": "Bland JM, Altman DG. Measuring agreement in method comparison studies. "
    "Stat Methods Med Res 1999;8:135-160.",
    "icc": "Shrout PE, Fleiss JL. Intraclass correlations: uses in assessing rater reliability. "
    "Psychol Bull 1979;86:420-428.",
    "or": "Obuchowski NA, Rockette HE. Hypothesis testing of diagnostic accuracy for multiple readers and multiple "
    "tests: an ANOVA approach with dependent observations. Commun Stat Simul Comput 1995;24:285-308.",
    "hillis": "Hillis SL. A comparison of denominator degrees of freedom methods for multiple observer ROC analysis. "
    "Stat Med 2007;26:596-619.",
    "gwet": "Gwet KL. Handbook of Inter-Rater Reliability. 4th ed. Advanced Analytics, 2014.",
    "sizing": "Hillis SL, Obuchowski NA, Berbaum KS. Power estimation for multireader ROC methods: an updated and "
    "unified approach. Acad Radiol 2011;18:129-142.",
    "interchange": "Obuchowski NA, Subhas N, Schoenhagen P. Testing for interchangeability of imaging tests. "
    "Acad Radiol 2014;21:1483-1489.",
}


class References(list[str]):
    def cite(self, *sources: str | None) -> str:
        """Such as ' [1, 3]', numbering sources in the order of first use."""
        given = list(dict.fromkeys(filter(None, sources)))
        self.extend(source for source in given if source not in self)
        return f" [{', '.join(str(self.index(source) + 1) for source in given)}]" if given else ""

    def blocks(self) -> list[Block]:
        return [Items(list(self), "References", numbered=True)] if self else []
