"""Sharing a study's cases among processes and machines."""
