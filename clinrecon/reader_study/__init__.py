"""Blinded reader studies: design, export, import and analysis."""
