"""Locks a rough shaft angle to the phases of a gearbox's lines.

An angle is held as knots: the sample positions at which the shaft has made 0, 1, 2, … hops of a fixed size.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.interpolate import CubicSpline

from geartwin.identification.resampling import PASSBAND, cubic, resample
from geartwin.identification.ridges import PADDING, Comb, best_ridge, fft_length, frame_power, salience
from geartwin.identification.spectra import floor_under, hann
from geartwin.simulation.aliases import Array
from geartwin.simulation.recording import SignalSource

FRAME_HOPS = 4
FLOOR_BINS = 64 * FRAME_HOPS
_LOCKED_LINES = 96
_OUT_OF_LOCK = 0.4
_ENDS = np.vander(np.arange(FRAME_HOPS // 2), 3) @ np.linalg.pinv(np.vander(np.arange(5) + FRAME_HOPS // 2, 3))
"""From five knots to those before them, by a parabola."""


def whole_hops(hops: Array, positions: Array) -> Array:
    """Knots from the fractional hops made at some positions."""
    return np.asarray(CubicSpline(hops, positions)(np.arange(hops[0], hops[-1] + 0.05)))


@dataclass(frozen=True)
class Lock:
    """A signal, with its mesh harmonics and with all its lines, in cycles per hop."""

    source: SignalSource
    meshes: Comb
    everything: Comb

    def refine(self, rough: Array, clear: bool, tolerance: float) -> tuple[Array, float, float, float]:
        """Knots; by how many standard deviations their speed beats chance and the runner-up; the share out of lock.

        Following every frame would add noise to a steady machine whose lines are weak. So a steady speed, a ramp and,
        if the ridge is `clear`, a free course compete for the sharpest spectrum.
        """
        hops = np.arange(len(rough))
        courses = [np.polynomial.Polynomial.fit(hops, rough, degree)(hops) for degree in (1, 2)]
        if clear:
            followed = self._follow(rough)
            hops = np.arange(len(followed))
            courses += [np.polynomial.Polynomial.fit(hops, followed, 2)(hops), followed]
        fits = [self._best_scale(course, tolerance) for course in courses if np.diff(course).min() > 0]
        _, knots, contrast, margin = max(fits, key=lambda fit: fit[0])
        for _ in range(3):
            lead, coherence = self._lead(knots)
            knots = self._advance(knots, lead)
        coherence = np.convolve(coherence, np.ones(FRAME_HOPS), "valid")
        return knots, contrast, margin, float(np.mean(coherence < _OUT_OF_LOCK * np.quantile(coherence, 0.75)))

    def _follow(self, knots: Array) -> Array:
        """A finer ridge in the resampled signal; then the mesh lines' changes of phase from frame to frame."""
        heights = salience(frame_power(_frames(self._signals(knots))), FLOOR_BINS)
        spacing = min(0.5 / (FRAME_HOPS * PADDING * self.meshes.lines.max()), 1e-3)
        ratios = np.exp(np.arange(-0.03, 0.03, spacing))
        rates = ratios[best_ridge(self.meshes.scores(heights, FRAME_HOPS * PADDING, ratios), 0.003 / spacing)]
        knots = self._advance(knots, np.r_[0, np.cumsum((rates[1:] + rates[:-1]) / 2 - 1)])
        for _ in range(2):
            phasors = _phasors(self._signals(knots), self.meshes.lines)
            steps = _shift((phasors[:, 1:] * phasors[:, :-1].conj()).sum(axis=0), self.meshes.lines)
            knots = self._advance(knots, np.r_[0, np.cumsum(steps)])
        return knots

    def _best_scale(self, knots: Array, tolerance: float) -> tuple[float, Array, float, float]:
        """Stretch a course until all lines fit its whole spectrum, which also frees a ridge caught on a sideband."""
        hops = len(knots) - 1
        heights, scale = self._heights(self._signals(knots))
        spacing = 0.5 / (scale * self.everything.lines.max())
        ratios = np.exp(np.arange(-1.5 * tolerance, 1.5 * tolerance, spacing))
        scores = self.everything.scores(heights, scale, ratios)[0]
        best = scores.argmax()
        # A rival lies beyond the width of the lowest mesh line.
        rivals = np.abs(np.log(ratios / ratios[best])) > min(3 / (hops * self.meshes.lines.min()), tolerance / 2)
        chance, spread = np.median(scores), 0.5 * np.linalg.norm(self.everything.weights)
        contrast, margin = (scores[best] - chance) / spread, (scores[best] - scores[rivals].max()) / spread
        return scores[best], whole_hops(np.arange(hops + 1) * ratios[best], knots), contrast, margin

    def _lead(self, knots: Array) -> tuple[Array, Array]:
        """In each frame, by the strongest lines' phases against their means: the hops ahead, and their agreement."""
        signals = self._signals(knots)
        heights, scale = self._heights(signals)
        heights = heights[0, np.rint(self.everything.lines * scale).astype(int)]
        lines = self.everything.lines[
            np.argsort(-heights)[: np.clip(np.count_nonzero(heights > 1.5), 1, _LOCKED_LINES)]
        ]
        phasors = _phasors(signals, lines)
        products = (phasors * phasors.mean(axis=1, keepdims=True).conj()).sum(axis=0)
        sizes = np.abs(products)
        lead = products.imag @ lines / (2 * np.pi * sizes.mean(axis=0) @ lines**2)
        return lead, products.real.sum(axis=1) / sizes.sum(axis=1)

    def _signals(self, knots: Array) -> Array:
        """Channels × hops × samples in angle, as sparsely sampled as the lines allow."""
        count = fft.next_fast_len(int(self.everything.lines.max() / PASSBAND) + 1, real=True)
        signals = resample(self.source, cubic(knots, 0.0, 1 / count, (len(knots) - 1) * count))
        return (signals - signals.mean(axis=1, keepdims=True)).astype(np.float32).reshape(len(signals), -1, count)

    @staticmethod
    def _heights(signals: Array) -> tuple[Array, float]:
        """The salience of the whole spectrum, and its bins to one cycle per hop."""
        power = frame_power(signals.reshape(len(signals), 1, -1))
        return salience(power, FLOOR_BINS), fft_length(signals[0].size) / signals.shape[-1]

    @staticmethod
    def _advance(knots: Array, lead: Array) -> Array:
        """New knots from the lead at the middle of each frame."""
        padded = np.pad(lead, FRAME_HOPS // 2, "reflect", reflect_type="odd")
        return _with_ends(whole_hops(np.r_[0, np.cumsum(np.maximum(1 + np.diff(padded), 0.5))], knots))


def _with_ends(knots: Array) -> Array:
    """No frame is centred on the first or last hops. Carry the acceleration of the next ones on to them."""
    if len(knots) >= _ENDS.shape[1] + FRAME_HOPS:
        for run in (knots, knots[::-1]):
            run[: len(_ENDS)] = _ENDS @ run[len(_ENDS) :][: _ENDS.shape[1]]
    return knots


def _frames(signals: Array) -> Array:
    """Channels × frames × samples; a frame starts at each hop."""
    count = signals.shape[-1]
    return sliding_window_view(signals.reshape(len(signals), -1), FRAME_HOPS * count, axis=1)[:, ::count]


def _phasors(signals: Array, lines: Array) -> Array:
    """Channels × frames × lines: complex amplitudes over the noise beside them, steady if the knots are right."""
    frames = _frames(signals)
    length = frames.shape[-1]
    floor = floor_under(frame_power(frames[:, ::FRAME_HOPS]).mean(axis=1), FLOOR_BINS // 4)
    turning = _turning(np.arange(length) * FRAME_HOPS / length, lines)
    phasors = ((frames * hann(length)) @ turning.view(np.float32)).view(np.complex64)
    phasors *= _turning(np.arange(frames.shape[1]), lines)
    return np.asarray(phasors / np.sqrt(floor[:, None, np.rint(lines * FRAME_HOPS * PADDING).astype(int)]))


def _turning(hops: Array, lines: Array) -> Array:
    """exp(−2πi hops × lines), in single precision, which is enough once the whole cycles are out."""
    cycles = np.outer(hops, lines)
    angles = (np.rint(cycles) - cycles).astype(np.float32) * np.float32(2 * np.pi)
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1).view(np.complex64)[..., 0]


def _shift(products: Array, lines: Array) -> Array:
    """The d in each frame that best explains the products' phases as 2π × line × d, by weighted least squares."""
    weights = np.abs(products)
    return np.asarray((weights * np.angle(products)) @ lines / (2 * np.pi * (weights @ lines**2)))
