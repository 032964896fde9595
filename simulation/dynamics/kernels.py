"""The compiled time loop.

Time advances in blocks of 16 steps, one step to a vector lane. Only the contact forces go step by step: each is solved
in closed form, then adds its ringing to the block's later steps. The rest is matrix products, each of which uses a row
four times once it is loaded: the modes take a block's forces as four groups, and the outputs take four blocks at once.
`stepping.py` explains and builds the matrices.
"""

from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.compiled import inlined, kernel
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
    put,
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

GROUP = WIDTH // 4
"""Steps."""

_FRACTION_BITS = 32
_LOGGED = 16  # blocks whose outputs are computed together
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


@inlined
def _turns(speeds: Array, turns: Array, at: float) -> float:
    """The input shaft's angle, `at` knots from the first; speed, in turns per knot, is linear between them."""
    knot = min(int(at), len(turns) - 2)
    x = at - knot
    return float(turns[knot] + x * (speeds[knot] + 0.5 * x * (speeds[knot + 1] - speeds[knot])))


@inlined
def _wrapped(stride: int, end: int) -> int:
    """`stride % end`, mostly without the slow division."""
    return stride % end if abs(stride) >= end else stride if stride >= 0 else stride + end


@inlined
def _row(rows: Array, start: int, position: int) -> Any:
    """The row at a fixed-point position, between its two neighbours."""
    at = (start + (position >> _FRACTION_BITS)) * WIDTH
    share = spread(np.float32(position & (2**_FRACTION_BITS - 1)) * np.float32(2.0**-_FRACTION_BITS))
    before = load(rows, at)
    return before + share * (load(rows, at + WIDTH) - before)


@inlined
def _four_products(matrices: Array, which: int, vectors: Array, start: int, stride: int) -> Any:
    """One of the matrices (rows × lanes), times each of four vectors that lie `stride` apart."""
    s0 = s1 = s2 = s3 = spread(0)
    count = matrices.shape[1]
    for at in range(count):
        row, place = load(matrices, (which * count + at) * WIDTH), start + at
        s0, s1 = s0 + item(vectors, place) * row, s1 + item(vectors, place + stride) * row
        s2, s3 = s2 + item(vectors, place + 2 * stride) * row, s3 + item(vectors, place + 3 * stride) * row
    return s0, s1, s2, s3


@kernel
def advance(
    free: Array,
    drive: Array,
    decay: Array,
    outputs: Array,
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

    The first eight arrays are a `Stepper`'s. `cursors[mesh, gear]` holds the first row of that gear's table in `rows`,
    its length, its rows per input turn, and its row at zero angle. `applied` holds forces at the sample rate.
    `forces`, unless empty, receives each mesh's force at every step. `several` is the number of meshes, or None for
    one, which numba then compiles without the loops over them.
    """
    meshes = 1 if several is None else several
    inputs, taps, state = drive.shape[1] // GROUP, filters.shape[1], np.zeros(len(drive) * WIDTH, np.float32)
    # A block's entry in the log: its forces step by step, the modes as it began, and the last step's mesh forces.
    modes, before, entry = WIDTH * inputs, outputs.shape[1], outputs.shape[1] + PORTS * meshes + WIDTH
    log = np.zeros(_LOGGED * entry, np.float32)
    ahead = np.zeros(meshes * WIDTH, np.float32)  # each mesh's approach from its next step on
    contacts = np.zeros(meshes * WIDTH * WIDTH, np.float32)
    room, steps = taps + 64 * WIDTH + steps_per_sample, (signals.shape[1] - 1) * steps_per_sample + taps
    history = np.zeros((len(signals), room + (_LOGGED + 4) * WIDTH), np.float32)
    zero, one, scaled, nothing = spread(0), spread(1), load(_IS_STIFFNESS, 0), np.float32(0)
    step = held = sample = logged = 0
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
            stride_a, stride_b = _wrapped(stride, end_a), _wrapped(stride, end_b)
            compliance = load(constants, (2 * mesh + 1) * WIDTH)
            for k in range(WIDTH):
                row = _row(rows, first_a, at_a)
                row = row + _row(rows, first_b, at_b) * (row * scaled + (one - scaled))
                store(contacts, (k * meshes + mesh) * WIDTH, row / (one + row * compliance))
                at_a = at_a + stride_a if at_a + stride_a < end_a else at_a + stride_a - end_a
                at_b = at_b + stride_b if at_b + stride_b < end_b else at_b + stride_b - end_b

        here, count = logged * entry, free.shape[1]
        for mesh in range(meshes):
            s0, s1, s2, s3 = item(constants, 2 * mesh * WIDTH + OFFSET), zero, zero, zero
            for i in range(0, count, 4):
                at, known = (mesh * count + i) * WIDTH, here + modes + i
                s0 = s0 + item(log, known) * load(free, at)
                s1 = s1 + item(log, known + 1) * load(free, at + WIDTH)
                s2 = s2 + item(log, known + 2) * load(free, at + 2 * WIDTH)
                s3 = s3 + item(log, known + 3) * load(free, at + 3 * WIDTH)
            store(ahead, mesh * WIDTH, (s0 + s1) + (s2 + s3))

        for force in range(len(applied)):
            for k in range(WIDTH):
                time = (step + k + 0.5) / steps_per_sample
                left = min(int(time), applied.shape[1] - 2)
                value = applied[force, left] + (time - left) * (applied[force, left + 1] - applied[force, left])
                put(log, here + k * inputs + PORTS * meshes + force, value)
                for at in range(0, len(ahead), WIDTH):
                    response = load(pushes, (force * WIDTH + k) * len(ahead) + at)
                    store(ahead, at, load(ahead, at) + spread(value) * response)

        following = load(ahead, 0)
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
                mean = number(constants, own + MEAN_STIFFNESS) * approach + number(constants, own + BIAS)
                contact, gain, linear = spread(front), item(constants, own + GAIN), spread(mean)
                share1, share2 = item(contacts, row_at + SHARES), item(contacts, row_at + SHARES + 1)
                share3 = item(contacts, row_at + SHARES + 2)
                other, past = mesh, drop_first(following)
                for _ in range(meshes):  # backwards round the meshes, so that the next one to be solved comes last
                    at = (mesh * meshes + other) * PORTS * WIDTH
                    normal = load(ringing, at)
                    ring = share1 * load(ringing, at + WIDTH) - gain * normal
                    ring = ring + share2 * load(ringing, at + 2 * WIDTH) + share3 * load(ringing, at + 3 * WIDTH)
                    following = (past + normal * linear) + ring * contact
                    store(ahead, other * WIDTH, following)
                    other = other - 1 if other else meshes - 1
                    past = load(ahead, other * WIDTH)
                at = here + k * inputs + PORTS * mesh
                put(log, at, mean - first(gain) * front)
                put(log, at + 1, first(share1) * front)
                put(log, at + 2, first(share2) * front)
                put(log, at + 3, first(share3) * front)

        step, logged = step + WIDTH, logged + 1
        for part in range(len(drive)):
            at, width = part * WIDTH, len(state)
            s0, s1, s2, s3 = _four_products(drive, part, log, here, GROUP * inputs)
            now, real, turned = load(state, at), load(decay, 2 * width + at), load(decay, 3 * width + at)
            s1 = s1 + real * s0 + turned * swap_pairs(s0)
            s2 = s2 + real * s1 + turned * swap_pairs(s1)
            s3 = s3 + real * s2 + turned * swap_pairs(s2)
            store(state, at, s3 + load(decay, at) * now + load(decay, width + at) * swap_pairs(now))

        if logged == _LOGGED or step >= steps:
            for output in range(len(signals)):
                for block in range(0, logged, 4):
                    at, sums = (
                        output * history.shape[1] + held + block * WIDTH,
                        _four_products(outputs, output, log, block * entry, entry),
                    )
                    for each in range(4):
                        store(history, at + each * WIDTH, sums[each])
            held, logged = held + logged * WIDTH, 0
            if held >= room or step >= steps:
                ready = min((held - taps) // steps_per_sample + 1, signals.shape[1] - sample)
                _decimate(history, held, filters, steps_per_sample, signals, sample, ready)
                sample, held = sample + ready, held - ready * steps_per_sample
        for at in range(0, len(state), WIDTH):
            store(log, logged * entry + modes + at, load(state, at))
        for at in range(PORTS * meshes):
            put(log, logged * entry + before + at, number(log, here + modes - inputs + at))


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
