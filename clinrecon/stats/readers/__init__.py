"""Statistics of reader studies, in which readers and cases are both samples."""
