"""The sections of the report. Each is a function from a ``Context`` to a ``Section``."""
