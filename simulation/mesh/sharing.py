"""The compiled solution of load sharing: at what approach all slices of all pairs carry a force together.

Two pairs with compliances c₁ and c₂ and cross compliance c₁₂ are exactly two springs c₁ − c₁₂ and c₂ − c₁₂ side by
side, in series with c₁₂. So slices can be independent springs here, and the caller adds the shared one.

Hertzian compliance falls by s ln(w/w₀) from its value at the usual line load w₀. The logarithm is taken as
2 (p − w₀)/(p + w₀), where p = k δ is the linear load, so a slice carries w = p [1 + 2 s k (p − w₀)/(p + w₀)].
"""

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.compiled import kernel
from geartwin.simulation.mesh.slices import ARM, FACE, NODE, SLIDING, WIDTH

_ZERO, _ONE, _TWO, _FAR = np.float32(0), np.float32(1), np.float32(2), np.float32(1e3)
_TOLERANCE = np.float32(4e-3)  # of the last Newton step; what is left after it is far less
_ITERATIONS = 40


@kernel
def share_load(
    slices: Array,
    strips: Array,
    firsts: Array,
    gaps: Array,
    stiffness: Array,
    constants: Array,
    loads: Array,
    approaches: Array,
    moments: Array,
) -> None:
    """Fill `approaches` (levels + 1, cycles, cells) with the unloaded gap and the approach at each of `loads`.

    Tooth pair i has the strips from `firsts[i]` to `firsts[i + 1]`, and comes into the window in cycle i; the pairs
    wrap round. A strip has the slices from `strips[s, 0]` to `strips[s, 1]`, and `gaps[s]` and `stiffness[s]` along its
    course. `loads` (levels, cycles, cells) are forces per face width, rising with the level. `constants` are the gap's
    slope and curvature across the face, the Hertzian slope and the usual load. `moments` (3, cycles, cells) receives
    the load-weighted means of sliding, arm and place on the face, at the middle of the levels. All is float32.
    """
    pairs, window, cells, levels = len(firsts) - 1, slices.shape[1], slices.shape[3], len(loads)
    tilt, crown, hertz, usual = constants[0], constants[1], _TWO * constants[2], constants[3]
    widest, live = 0, np.zeros((len(slices), window), np.int32)
    for pair in range(pairs):
        count = 0
        for strip in range(firsts[pair], firsts[pair + 1]):
            count += strips[strip, 1] - strips[strip, 0]
        widest = max(widest, count)
    for piece in range(len(slices)):
        for age in range(window):
            for cell in range(cells):
                live[piece, age] |= slices[piece, age, WIDTH, cell] > 0
    contacts = np.zeros((widest * window, 3, cells), np.float32)
    sources = np.zeros((widest * window, 2), np.int32)
    work = np.zeros((4, cells), np.float32)
    least, approach, force, slope = work[0], work[1], work[2], work[3]
    last = gaps.shape[1] - 2

    for cycle in range(pairs):
        count, stiffest = 0, _ZERO
        for cell in range(cells):
            least[cell] = _FAR
        for age in range(window):
            pair = (cycle - age) % pairs
            for strip in range(firsts[pair], firsts[pair + 1]):
                gap, spring = gaps[strip], stiffness[strip]
                stiffest = max(stiffest, spring[last // 2])
                for piece in range(strips[strip, 0], strips[strip, 1]):
                    if not live[piece, age]:
                        continue
                    given, contact = slices[piece, age], contacts[count]
                    for cell in range(cells):
                        node = np.uint32(min(np.int32(given[NODE, cell]), last))
                        part, after = given[NODE, cell] - np.float32(node), np.uint32(node + np.uint32(1))
                        contact[0, cell] = gap[node] + part * (gap[after] - gap[node])
                        contact[1, cell] = spring[node] + part * (spring[after] - spring[node])
                    for cell in range(cells):
                        face, width = given[FACE, cell], given[WIDTH, cell]
                        value = contact[0, cell] + face * (tilt + crown * face) if width > _ZERO else _FAR
                        contact[0, cell], contact[2, cell] = value, width
                        least[cell] = value if value < least[cell] else least[cell]
                    sources[count, 0], sources[count, 1] = piece, age
                    count += 1
        for index in range(count):
            for cell in range(cells):
                contacts[index, 0, cell] -= least[cell]

        # Force is convex in approach, so Newton's method converges from any start. A level starts from the one above.
        for cell in range(cells):
            approaches[0, cycle, cell] = least[cell]
            approach[cell] = loads[levels - 1, cycle, cell] / stiffest
        for level in range(levels - 1, -1, -1):
            wanted = loads[level, cycle]
            if level < levels - 1:
                for cell in range(cells):
                    approach[cell] -= (loads[level + 1, cycle, cell] - wanted[cell]) / slope[cell]
            for _ in range(_ITERATIONS):
                for cell in range(cells):
                    force[cell] = slope[cell] = _ZERO
                for index in range(count):
                    contact = contacts[index]
                    for cell in range(cells):
                        spring_rate, squeeze = contact[1, cell], approach[cell] - contact[0, cell]
                        width = contact[2, cell] if squeeze > _ZERO else _ZERO
                        linear, rise = spring_rate * abs(squeeze), hertz * spring_rate
                        rest = usual / (linear + usual)
                        force[cell] += width * linear * (_ONE + rise * (_ONE - _TWO * rest))
                        slope[cell] += width * spring_rate * (_ONE + rise * (_ONE - _TWO * rest * rest))
                unsettled = 0
                for cell in range(cells):
                    step = (force[cell] - wanted[cell]) / slope[cell]
                    approach[cell] -= step
                    unsettled += abs(step) > _TOLERANCE * approach[cell]
                if not unsettled:
                    break
            for cell in range(cells):
                approaches[level + 1, cycle, cell] = approach[cell]

        sliding, arm, place = moments[0, cycle], moments[1, cycle], moments[2, cycle]
        for cell in range(cells):
            approach[cell] = (
                approaches[(levels + 1) // 2, cycle, cell] + approaches[levels // 2 + 1, cycle, cell]
            ) / _TWO
            force[cell] = sliding[cell] = arm[cell] = place[cell] = _ZERO
        for index in range(count):
            contact, given = contacts[index], slices[sources[index, 0], sources[index, 1]]
            for cell in range(cells):
                squeeze = approach[cell] - contact[0, cell]
                slope[cell] = contact[2, cell] * contact[1, cell] * (squeeze if squeeze > _ZERO else _ZERO)
                force[cell] += slope[cell]
            for cell in range(cells):
                sliding[cell] += slope[cell] * given[SLIDING, cell]
            for cell in range(cells):
                arm[cell] += slope[cell] * given[ARM, cell]
            for cell in range(cells):
                place[cell] += slope[cell] * given[FACE, cell]
        for moment in range(3):
            for cell in range(cells):
                moments[moment, cycle, cell] /= force[cell]
