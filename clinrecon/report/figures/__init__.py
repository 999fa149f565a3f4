"""Drawing. Each function takes numbers and labels and returns SVG; none knows about the report."""
