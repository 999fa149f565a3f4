"""The report on a reader study, alone or as a part of the report on its run."""
