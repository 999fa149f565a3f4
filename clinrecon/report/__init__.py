"""The report: one model of sections, tables and figures, written as HTML and as PDF."""
