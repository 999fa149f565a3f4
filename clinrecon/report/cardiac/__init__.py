"""Figures of myocardial perfusion: drawing only."""
