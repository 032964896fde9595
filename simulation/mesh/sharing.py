"""The compiled solution of load sharing: at what approach all slices of all pairs carry a force together.

Two pairs with compliances c₁ and c₂ and cross compliance c₁₂ are exactly two springs c₁ − c₁₂ and c₂ − c₁₂ side by
side, in series with c₁₂. So slices can be independent springs here, and the caller adds the shared one.

Hertzian compliance falls by s ln(w/w₀) from its value at the usual line load w₀. The logarithm is taken as
2 (p − w₀)/(p + w₀), where p = k δ is the linear load, so a slice carries w = p [1 + 2 s k (p − w₀)/(p + w₀)].
"""

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.compiled import kernel
from geartwin.simulation.lanes import WIDTH, any_above, fours, if_above, item, load, number, spread, store
from geartwin.simulation.mesh.slices import ARM, FACE, NODE, PART, SHARE, SLIDING

_FAR = 1e3  # m
_TOLERANCE = 4e-3  # of the last Newton step; what is left after it is far less
_ITERATIONS = 40
_VALUES = (ARM + 1) * WIDTH
# A contact's lanes: its gap, k/w₀, and its force for each metre of δ, which is FULL − RISE w₀/(p + w₀).
_GAP, _SOFTNESS, _FULL, _RISE, _LINEAR, _CONTACT = range(0, 6 * WIDTH, WIDTH)


@kernel
def share_load(
    slices: Array, strips: Array, firsts: Array, courses: Array, constants: Array, loads: Array, results: Array
) -> None:
    """Fill `results` (levels + 4, cycles, blocks, lanes) with the unloaded gap, the approach at each of `loads`, and
    the load-weighted means of sliding, arm and place on the face, at the middle of the levels.

    Tooth pair i has the strips from `firsts[i]` to `firsts[i + 1]`, and comes into the window in cycle i; the pairs
    wrap round. A strip has the slices from `strips[s, 0]` to `strips[s, 1]`, and `courses[s]` has its gap and stiffness
    at each node. `loads` (levels, cycles, blocks, lanes) are forces per face width, rising with the level. `constants`
    are the gap's slope and curvature across the face, the Hertzian slope and the usual load. All is float32.
    """
    blocks, pieces, window = slices.shape[:3]
    levels, pairs, nodes = len(loads), len(firsts) - 1, courses.shape[1]
    zero, one, far, layer = spread(0), spread(1), spread(_FAR), pairs * blocks * WIDTH
    tilt, crown, hertz = item(constants, 0), item(constants, 1), spread(2 * constants[2])
    per_usual, most = spread(1 / constants[3]), 0
    for pair in range(pairs):
        count = 0
        for strip in range(firsts[pair], firsts[pair + 1]):
            count += strips[strip, 1] - strips[strip, 0]
        most = max(most, count)
    contacts, sources = np.zeros(most * window * _CONTACT, np.float32), np.zeros(most * window, np.int64)
    touching = np.zeros(most * window, np.int64)

    for block in range(blocks):
        for cycle in range(pairs):
            count, stiffest, least, cells = 0, np.float32(0), far, (cycle * blocks + block) * WIDTH
            for age in range(window):
                pair = (cycle - age) % pairs
                for strip in range(firsts[pair], firsts[pair + 1]):
                    stiffest = max(stiffest, number(courses, 2 * (strip * nodes + nodes // 2) + 1))
                    for piece in range(strips[strip, 0], strips[strip, 1]):
                        given, at = ((block * pieces + piece) * window + age) * _VALUES, count * _CONTACT
                        share = load(slices, given + SHARE * WIDTH)
                        if not any_above(share, zero):
                            continue
                        gap, spring, gap_next, spring_next = fours(
                            courses, 2 * strip * nodes, 2, slices, given + NODE * WIDTH
                        )
                        part, face = load(slices, given + PART * WIDTH), load(slices, given + FACE * WIDTH)
                        gap, spring = gap + part * (gap_next - gap), spring + part * (spring_next - spring)
                        gap = if_above(share, zero, gap + face * (tilt + crown * face), far)
                        least, linear = if_above(least, gap, gap, least), share * spring
                        rise = linear * hertz * spring
                        store(contacts, at + _GAP, gap)
                        store(contacts, at + _SOFTNESS, spring * per_usual)
                        store(contacts, at + _FULL, linear + rise)
                        store(contacts, at + _RISE, rise + rise)
                        store(contacts, at + _LINEAR, linear)
                        sources[count], touching[count] = given, count
                        count += 1
            store(results, cells, least)

            # Force is convex in approach, so Newton's method converges from any start, and after its first step from
            # above: a slice that has then left contact stays out. A level starts from the one above.
            wanted = load(loads, (levels - 1) * layer + cells)
            approach, slope, middle, touched = wanted / spread(stiffest), one, zero, count
            for level in range(levels - 1, -1, -1):
                approach = approach - (wanted - load(loads, level * layer + cells)) / slope
                wanted = load(loads, level * layer + cells)
                for iteration in range(_ITERATIONS):
                    force, slope, kept = zero, zero, 0
                    for index in range(touched):
                        at = touching[index] * _CONTACT
                        squeeze = approach - (load(contacts, at + _GAP) - least)
                        touching[kept] = touching[index]
                        kept += any_above(squeeze, zero) | (iteration == 0 and level == levels - 1)
                        squeeze = if_above(squeeze, zero, squeeze, zero)
                        rest = one / (load(contacts, at + _SOFTNESS) * squeeze + one)
                        full, eased = load(contacts, at + _FULL), load(contacts, at + _RISE) * rest
                        force = force + squeeze * (full - eased)
                        slope = slope + if_above(squeeze, zero, full - eased * rest, zero)
                    step, touched = (force - wanted) / slope, kept
                    approach = approach - step
                    if not any_above(if_above(step, zero, step, zero - step), spread(_TOLERANCE) * approach):
                        break
                store(results, (level + 1) * layer + cells, approach)
                middle = middle + approach * spread(((level == (levels - 1) // 2) + (level == levels // 2)) / 2)

            force = sliding = arm = place = zero
            for index in range(count):
                squeeze, given = middle - (load(contacts, index * _CONTACT + _GAP) - least), sources[index]
                carried = load(contacts, index * _CONTACT + _LINEAR) * if_above(squeeze, zero, squeeze, zero)
                force, sliding = force + carried, sliding + carried * load(slices, given + SLIDING * WIDTH)
                arm = arm + carried * load(slices, given + ARM * WIDTH)
                place = place + carried * load(slices, given + FACE * WIDTH)
            store(results, (levels + 1) * layer + cells, sliding / force)
            store(results, (levels + 2) * layer + cells, arm / force)
            store(results, (levels + 3) * layer + cells, place / force)
