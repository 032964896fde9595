"""Order tracking, averages and all indicators, beside a straightforward scipy version of equal accuracy.

The signals are constructed, so the true lines are known: two stages, a speed that wanders by 1 %, and an exact tacho.
The scipy version upsamples by the least factor that holds lines to 0.1 %, as geartwin does.
"""

import numpy as np
from measured import two_stages
from scipy import interpolate, ndimage, signal, stats
from timing import best_seconds, print_ratios

from geartwin import Gearbox, Recording, Tacho
from geartwin.diagnosis.analysis.gear_averages import gear_averages, irregular_lines
from geartwin.diagnosis.analysis.indicators import indicator_values
from geartwin.simulation.kinematics import kinematics
from geartwin.terminal import print_table

CASES = (
    (two_stages((29, 44, 23, 57)), 5120, 5, 13.3),
    (two_stages((23, 57, 19, 71)), 25_600, 10, 25.0),
    (two_stages((32, 96, 48, 80)), 200_000 / 3, 4, 40.0),
)
"""Stages, sample rate, seconds and turns a second."""
PULSES = 10


def constructed(teeth, rate, seconds, speed, noise):
    """A recording with lines of amplitude 1 at all mesh harmonics in the band, and their orders."""
    times = np.arange(round(rate * seconds)) / rate
    turns = speed * (times + 0.01 / 2 * np.sin(2 * times))
    orders = np.arange(teeth, 0.39 * rate / speed, teeth).astype(int)
    clean = sum(np.cos(2 * np.pi * order * turns + order**2) for order in orders)
    tacho = Tacho(interpolate.CubicSpline(turns, times)(np.arange(1, turns[-1] * PULSES) / PULSES), None, PULSES)
    return Recording(clean + noise * np.random.default_rng(0).normal(size=(2, len(times))), rate, tacho=tacho), orders


def scipy_averages(recording, motion, factor):
    """For each channel, each shaft's average."""
    pulses, rate = recording.tacho.times, recording.sample_rate
    time_at = interpolate.CubicSpline(np.arange(len(pulses)) / PULSES, pulses)
    for channel in recording.signals:
        fine = ndimage.spline_filter1d(signal.resample_poly(channel, factor, 1, window=("kaiser", 6.5)))
        averages = {}
        for order in {gear.order for gear in motion.gears.values()}:
            turns, count = int((len(pulses) - 1) / PULSES * order), int(np.diff(pulses).max() * PULSES * rate / order)
            positions = time_at(np.arange(turns * count) / float(count * order)) * rate * factor
            averages[order] = ndimage.map_coordinates(fine, [positions], prefilter=False).reshape(turns, count).mean(0)
        yield averages


def scipy_indicators(recording, motion, factor):
    values = []
    for channel, averages in zip(recording.signals, scipy_averages(recording, motion, factor), strict=True):
        values += raw_statistics(channel)
        for gear in motion.gears.values():
            values += of_a_gear(averages[gear.order], gear, motion)
    return values


def raw_statistics(channel):
    x = channel - channel.mean()
    rms, peak, size = np.sqrt(np.mean(x**2)), np.abs(x).max(), np.abs(x).mean()
    _, power = signal.welch(x, window="blackmanharris", nperseg=8192, noverlap=0)
    tone, *overtones = (power[k * power.argmax() - 4 : k * power.argmax() + 5].sum() for k in range(1, 7))
    noise = power.sum() - tone - sum(overtones)
    factors = [peak / rms, rms / size, peak / size, peak / np.sqrt(np.abs(x)).mean() ** 2]
    ratios = 10 * np.log10([tone / noise, tone / (power.sum() - tone), sum(overtones) / tone + 1e-12])
    return [rms, channel.mean(), x.std(ddof=1), stats.skew(x), stats.kurtosis(x) + 3, peak, *factors, *ratios]


def of_a_gear(average, gear, motion):
    lines, z, count = np.fft.rfft(average - average.mean()), gear.teeth, len(average)
    a, band = 2 * np.abs(lines) / count, np.abs(np.arange(len(lines)) - z) < z / 2
    masks = (1, *irregular_lines(motion, gear.name, len(lines)), band)
    x, r, d, b = (np.fft.irfft(lines * mask, count) for mask in masks)
    envelope, first, ci1 = np.abs(signal.hilbert(b)), a[z - 1] + a[z + 1], a[1 : 2 * z + 1].sum()
    kurtoses = [stats.kurtosis(each) + 3 for each in (x, r, d, envelope, x**2 - np.roll(x, 1) * np.roll(x, -1))]
    levels = [x.std(), r.std(), d.std(), envelope.std(), np.ptp(x), a[z], first / 2, ci1]
    ratios = [np.abs(x).max() / x.std(), np.ptp(x) / a[z::z].sum(), d.std() / (x - d).std(), first / x.std()]
    moments = [stats.moment(d, order) / d.var() ** (order / 2) for order in (6, 8)]
    return [*kurtoses, *levels, *ratios, *moments, a[z - 6 : z + 7].sum() / a[z] - 1, ci1 / a[z]]


def scipy_error(recording, motion, orders, factor):
    average = next(scipy_averages(recording, motion, factor))[1]
    return np.abs(2 * np.abs(np.fft.rfft(average)[orders]) / len(average) - 1).max()


def measure(stages, rate, seconds, speed):
    gearbox = Gearbox.model_validate({"stages": stages})
    motion, first = kinematics(gearbox), gearbox.stages[0].driver
    name = f"{'/'.join(str(gear.teeth) for gear in motion.gears.values())}, {seconds} s × 2 at {rate:.0f} Hz"
    (clean, orders), (noisy, _) = (constructed(first.teeth, rate, seconds, speed, noise) for noise in (0, 1))
    factor = next(factor for factor in range(1, 9) if scipy_error(clean, motion, orders, factor) < 1e-3)
    error = np.abs(np.abs(gear_averages(clean, gearbox)[first.name].spectrum[0, orders]) - 1).max()
    ours = best_seconds(lambda: indicator_values(noisy, gearbox), 9)
    theirs = best_seconds(lambda: scipy_indicators(noisy, motion, factor), 9)
    return (name, 100 * error, 100 * scipy_error(clean, motion, orders, factor), factor), (
        name,
        ours,
        "scipy",
        theirs,
        5,
    )


if __name__ == "__main__":
    errors, times = zip(*(measure(*case) for case in CASES), strict=True)
    print_table(["signal", "geartwin's worst line, %", "scipy's, %", "upsampled by"], errors)
    print_ratios(times)
