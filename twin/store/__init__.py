"""geartwin's own files: data sets and twins."""
