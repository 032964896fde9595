"""The twin's own diagnosis method."""
