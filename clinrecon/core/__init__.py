"""Shared types, errors, registries, hashing and the metric catalogue. Nothing here imports torch."""
