"""The report: the verdict on a unit or a fleet, and its evidence, as one HTML page."""
