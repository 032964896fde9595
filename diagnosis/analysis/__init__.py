"""What needs no training: spectra, named lines, synchronous averages and condition indicators."""
