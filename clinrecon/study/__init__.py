"""A study: its protocol, plan, execution, stored results and provenance."""
