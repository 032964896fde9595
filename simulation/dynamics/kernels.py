"""The compiled time loop.

Time advances in blocks of 16 steps, one step to a vector lane. What the modes do over a block is two matrix products.
Only the contact forces go step by step: each is solved in closed form, then adds its ringing to the block's later
steps. `stepping.py` explains and builds the matrices.
"""

from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.compiled import kernel
from geartwin.simulation.lanes import (
    WIDTH,
    drop_first,
    first,
    four_up,
    if_above,
    item,
    larger,
    load,
    number,
    spread,
    store,
    swap_pairs,
    total,
)

PORTS = 4
"""For each mesh: the normal force, friction's force, friction's moment, and the tilting moment."""

# The lanes of a contact row: four stiffnesses, the four gaps that go with them, and each further port's share.
GAPS, SHARES = 4, 8
# The lanes of a mesh's constants.
OFFSET, MEAN_STIFFNESS, BIAS, GAIN, BACK_STIFFNESS, BACKLASH = range(6)

_FRACTION_BITS = 32
_IS_STIFFNESS = (np.arange(WIDTH) < GAPS).astype(np.float32)


@kernel
def contact_lines(table: Array, forces: Array, lines: Array) -> None:
    """Fill `lines` with contact rows, from a table of approaches at `forces`, but with stiffness × gap for each gap.

    Force is linear in these, so they can be averaged.
    """
    for row in range(len(table)):
        store(lines, row * WIDTH, spread(0))
        for line in range(GAPS):
            stiffness = (forces[line + 1] - forces[line]) / (table[row, line + 1] - table[row, line])
            lines[row, line] = stiffness
            lines[row, GAPS + line] = stiffness * table[row, line] - forces[line]
        for port in range(PORTS - 1):
            lines[row, SHARES + port] = table[row, GAPS + 1 + port]


@kernel
def contact_rows(lines: Array, weights: Array, cycle: Array, rows: Array) -> None:
    """Fill `rows` from `lines`, averaged over neighbours with `weights`. The last row repeats the first.

    Given a common `cycle` of such rows, they are departures from it: relative for stiffness, else a difference.
    """
    count, common, start = len(lines), 0, -(len(weights) // 2) % len(lines)
    zero, one, scaled, is_gap = spread(0), spread(1), load(_IS_STIFFNESS, 0), four_up(load(_IS_STIFFNESS, 0))
    for row in range(count + 1):
        mean, source = zero, start
        for tap in range(len(weights)):
            mean = mean + item(weights, tap) * load(lines, source * WIDTH)
            source = source + 1 if source + 1 < count else 0
        mean, start = mean / if_above(is_gap, zero, four_up(mean), one), start + 1 if start + 1 < count else 0
        if len(cycle):
            usual, common = load(cycle, common * WIDTH), common + 1 if common + 2 < len(cycle) else 0
            mean = (mean - usual) / (usual * scaled + (one - scaled))
        store(rows, row * WIDTH, mean)


@kernel
def _turns(speeds: Array, turns: Array, at: float) -> float:
    """The input shaft's angle, `at` knots from the first; speed, in turns per knot, is linear between them."""
    knot = min(int(at), len(turns) - 2)
    x = at - knot
    return float(turns[knot] + x * (speeds[knot] + 0.5 * x * (speeds[knot + 1] - speeds[knot])))


@kernel
def _row(rows: Array, start: int, position: int) -> Any:
    """The row at a fixed-point position, between its two neighbours."""
    at = (start + (position >> _FRACTION_BITS)) * WIDTH
    share = spread(np.float32(position & (2**_FRACTION_BITS - 1)) * np.float32(2.0**-_FRACTION_BITS))
    before = load(rows, at)
    return before + share * (load(rows, at + WIDTH) - before)


@kernel
def advance(
    free: Array,
    drive: Array,
    decay: Array,
    ringing: Array,
    pushes: Array,
    constants: Array,
    filters: Array,
    steps_per_sample: int,
    rows: Array,
    cursors: Array,
    speeds: Array,
    turns: Array,
    knots_per_step: float,
    applied: Array,
    signals: Array,
    forces: Array,
    several: int | None,
) -> None:
    """Run from static equilibrium and fill `signals`; sample n is filtered from step n × `steps_per_sample` on.

    The first seven arrays are a `Stepper`'s. `cursors[mesh, gear]` holds the first row of that gear's table in `rows`,
    its length, its rows per input turn, and its row at zero angle. `applied` holds forces at the sample rate.
    `forces`, unless empty, receives each mesh's force at every step. `several` is the number of meshes, or None for
    one, which numba then compiles without the loops over them.
    """
    meshes = 1 if several is None else several
    outputs, modes, taps = len(signals), decay.shape[1], filters.shape[1]
    sums = modes + outputs * WIDTH
    # The sums over a block: the next state and each output, then each mesh's approach from its next step on.
    ahead = np.zeros(sums + meshes * WIDTH, np.float32)
    state = np.zeros(free.shape[1], np.float32)  # the modes' real and imaginary parts, then the last step's forces
    contacts = np.zeros(meshes * WIDTH * WIDTH, np.float32)
    room = taps + 64 * WIDTH + steps_per_sample
    history = np.zeros((outputs, room + 2 * WIDTH), np.float32)
    zero, one, scaled, nothing = spread(0), spread(1), load(_IS_STIFFNESS, 0), np.float32(0)
    step = held = sample = 0
    while sample < signals.shape[1]:
        # Each step's contact row, with its stiffnesses softened by the structure's compliance within the step.
        angle = _turns(speeds, turns, (step + 0.5) * knots_per_step)
        turn = (_turns(speeds, turns, (step + WIDTH - 0.5) * knots_per_step) - angle) / (WIDTH - 1)
        for mesh in range(meshes):
            first_a, count_a, rate_a = int(cursors[mesh, 0, 0]), cursors[mesh, 0, 1], cursors[mesh, 0, 2]
            first_b, count_b = int(cursors[mesh, 1, 0]), cursors[mesh, 1, 1]
            end_a, end_b = int(count_a) << _FRACTION_BITS, int(count_b) << _FRACTION_BITS
            a, b = (angle * rate_a + cursors[mesh, 0, 3]) / count_a, (angle * rate_a + cursors[mesh, 1, 3]) / count_b
            at_a, at_b = min(int((a - np.floor(a)) * end_a), end_a - 1), min(int((b - np.floor(b)) * end_b), end_b - 1)
            stride = int(turn * rate_a * 2.0**_FRACTION_BITS)
            stride_a, stride_b = stride % end_a, stride % end_b
            compliance = load(constants, (2 * mesh + 1) * WIDTH)
            for k in range(WIDTH):
                row = _row(rows, first_a, at_a)
                row = row + _row(rows, first_b, at_b) * (row * scaled + (one - scaled))
                store(contacts, (k * meshes + mesh) * WIDTH, row / (one + row * compliance))
                at_a = at_a + stride_a if at_a + stride_a < end_a else at_a + stride_a - end_a
                at_b = at_b + stride_b if at_b + stride_b < end_b else at_b + stride_b - end_b
            store(ahead, sums + mesh * WIDTH, item(constants, 2 * mesh * WIDTH + OFFSET))
        for mode in range(0, modes, WIDTH):
            now = load(ahead, mode)
            store(state, mode, now)
            store(ahead, mode, load(decay, mode) * now + load(decay, modes + mode) * swap_pairs(now))
        for output in range(modes, sums, WIDTH):
            store(ahead, output, zero)
        count = free.shape[1]
        for part in range(len(free) - 1, -1, -1):
            s0, s1, s2, s3 = load(ahead, modes + part * WIDTH), zero, zero, zero
            for i in range(0, count, 4):
                at = (part * count + i) * WIDTH
                s0 = s0 + item(state, i) * load(free, at)
                s1 = s1 + item(state, i + 1) * load(free, at + WIDTH)
                s2 = s2 + item(state, i + 2) * load(free, at + 2 * WIDTH)
                s3 = s3 + item(state, i + 3) * load(free, at + 3 * WIDTH)
            store(ahead, modes + part * WIDTH, (s0 + s1) + (s2 + s3))

        for force in range(len(applied)):
            for k in range(WIDTH):
                time = (step + k + 0.5) / steps_per_sample
                before = min(int(time), applied.shape[1] - 2)
                value = applied[force, before] + (time - before) * (applied[force, before + 1] - applied[force, before])
                for at in range(0, len(ahead), WIDTH):
                    response = load(pushes, (force * WIDTH + k) * len(ahead) + at)
                    store(ahead, at, load(ahead, at) + spread(value) * response)

        following = load(ahead, sums)
        for k in range(WIDTH):
            for mesh in range(meshes):
                row_at, own = (k * meshes + mesh) * WIDTH, 2 * mesh * WIDTH
                approach = first(following)
                # Force is convex in approach, so the implicit solution is the largest of the lines' own solutions.
                line0 = number(contacts, row_at) * (approach - number(contacts, row_at + GAPS))
                line1 = number(contacts, row_at + 1) * (approach - number(contacts, row_at + GAPS + 1))
                line2 = number(contacts, row_at + 2) * (approach - number(contacts, row_at + GAPS + 2))
                line3 = number(contacts, row_at + 3) * (approach - number(contacts, row_at + GAPS + 3))
                front = larger(larger(line0, line1), larger(line2, line3))
                if front <= 0:
                    back = number(constants, own + BACK_STIFFNESS) * (approach + number(constants, own + BACKLASH))
                    front = min(back, nothing)
                if step + k < forces.shape[1]:
                    forces[mesh, step + k] = front
                contact, gain = spread(front), item(constants, own + GAIN)
                linear = spread(number(constants, own + MEAN_STIFFNESS) * approach + number(constants, own + BIAS))
                share1, share2 = item(contacts, row_at + SHARES), item(contacts, row_at + SHARES + 1)
                share3 = item(contacts, row_at + SHARES + 2)
                other, past = mesh, drop_first(following)
                for _ in range(meshes):  # backwards round the meshes, so that the next one to be solved comes last
                    at = (mesh * meshes + other) * PORTS * WIDTH
                    normal = load(ringing, at)
                    ring = share1 * load(ringing, at + WIDTH) - gain * normal
                    ring = ring + share2 * load(ringing, at + 2 * WIDTH) + share3 * load(ringing, at + 3 * WIDTH)
                    following = (past + normal * linear) + ring * contact
                    store(ahead, sums + other * WIDTH, following)
                    other = other - 1 if other else meshes - 1
                    past = load(ahead, sums + other * WIDTH)
                # Nothing waits for the rest, so it fills the time in which the next force waits for this one.
                f0, f1, f2, f3 = linear - gain * contact, share1 * contact, share2 * contact, share3 * contact
                for part in range(0, sums, WIDTH):
                    at = ((k * meshes + mesh) * sums + part) * PORTS
                    added = load(ahead, part) + f0 * load(drive, at) + f1 * load(drive, at + WIDTH)
                    store(ahead, part, added + f2 * load(drive, at + 2 * WIDTH) + f3 * load(drive, at + 3 * WIDTH))
                if k == WIDTH - 1:
                    last = modes + PORTS * mesh
                    state[last], state[last + 1] = first(f0), first(f1)
                    state[last + 2], state[last + 3] = first(f2), first(f3)

        for output in range(outputs):
            store(history, output * history.shape[1] + held, load(ahead, modes + output * WIDTH))
        step, held = step + WIDTH, held + WIDTH
        if held >= room or step >= (signals.shape[1] - 1) * steps_per_sample + taps:
            ready = min((held - taps) // steps_per_sample + 1, signals.shape[1] - sample)
            _decimate(history, held, filters, steps_per_sample, signals, sample, ready)
            sample, held = sample + ready, held - ready * steps_per_sample


@kernel
def _decimate(history: Array, held: int, filters: Array, stride: int, signals: Array, done: int, ready: int) -> None:
    """Filter `ready` more samples out of the `held` steps, and move the steps that are still needed to the front."""
    taps = filters.shape[1]
    for output in range(len(signals)):
        start = output * history.shape[1]
        for n in range(0, ready, 4):
            n0, n1, n2, n3 = n, min(n + 1, ready - 1), min(n + 2, ready - 1), min(n + 3, ready - 1)
            s0 = s1 = s2 = s3 = spread(0)
            for tap in range(0, taps, WIDTH):
                at, weight = start + tap, load(filters, output * taps + tap)
                s0, s1 = s0 + load(history, at + n0 * stride) * weight, s1 + load(history, at + n1 * stride) * weight
                s2, s3 = s2 + load(history, at + n2 * stride) * weight, s3 + load(history, at + n3 * stride) * weight
            signals[output, done + n0], signals[output, done + n1] = total(s0), total(s1)
            signals[output, done + n2], signals[output, done + n3] = total(s2), total(s3)
        for at in range(start, start + held - ready * stride, WIDTH):
            store(history, at, load(history, at + ready * stride))
