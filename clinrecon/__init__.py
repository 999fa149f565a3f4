"""Show whether a faster scan or a new reconstruction changes the clinical answer."""

__version__ = "0.1.0"
