"""GAR(49, 251) on 11,100 samples, with its covariance factor, beside least squares on the full regressor."""

import numpy as np
from scipy.signal import lfilter
from timing import best_seconds, print_ratios, seconds

from geartwin.identification.gar.basis import GarStructure, basis
from geartwin.identification.gar.model import fit_gar

LAGS = 49


def main():
    rng = np.random.default_rng(0)
    orders = np.union1d(np.arange(1, 185), np.setdiff1d(np.arange(1, 69), 44) * 29 / 44)
    structure = GarStructure(370, 30, LAGS, tuple(orders))
    setup = seconds(lambda: basis(structure))
    waves = np.exp(-1j * np.outer(np.arange(structure.samples), structure.angles())).view(float)
    signal = waves @ rng.normal(size=waves.shape[1]) + lfilter([1], [1, -1.2, 0.8], rng.normal(size=len(waves)))
    signal -= signal.mean()
    regressor = np.column_stack([waves[LAGS:], *(signal[LAGS - lag : -lag] for lag in range(1, LAGS + 1))])

    def dense():
        return np.linalg.lstsq(regressor, signal[LAGS:])[0]

    work = f"GAR({LAGS}, {len(orders)}) on {structure.samples:,} samples"
    ours = best_seconds(lambda: fit_gar(signal, structure), tries=50)
    print_ratios([(work, ours, "numpy.linalg.lstsq", best_seconds(dense, tries=3), 100)])
    print(f"Largest difference in a parameter: {np.abs(fit_gar(signal, structure).parameters - dense()).max():.1e}")
    print(f"Not counted: building lstsq's regressor, and {setup:.3f} s once for each structure.")


if __name__ == "__main__":
    main()
