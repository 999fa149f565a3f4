"""Myocardial perfusion within a study."""
