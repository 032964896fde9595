"""The compiled time loop.

Time advances in blocks of 16 steps, one step to a vector lane. What the modes do over a block is two matrix products.
Only the contact forces go step by step: each is solved in closed form, then adds its ringing to the block's later
steps. `stepping.py` explains and builds the matrices.
"""

from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.compiled import kernel
from geartwin.simulation.dynamics.lanes import (
    WIDTH,
    item,
    lane,
    larger,
    load,
    put,
    smaller,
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
def contact_rows(table: Array, forces: Array, weights: Array, rows: Array) -> None:
    """Fill `rows` from a table of approaches at `forces`, averaged over neighbouring rows with `weights`.

    Stiffness and stiffness × gap are what is averaged, since force is linear in them. The last row repeats the first.
    """
    count, reach = len(table), len(weights) // 2
    raw = np.zeros((count + 2 * reach, WIDTH), np.float32)
    source = -reach % count
    for row in range(len(raw)):
        for line in range(GAPS):
            stiffness = (forces[line + 1] - forces[line]) / (table[source, line + 1] - table[source, line])
            raw[row, line] = stiffness
            raw[row, GAPS + line] = stiffness * table[source, line] - forces[line]
        for port in range(PORTS - 1):
            raw[row, SHARES + port] = table[source, GAPS + 1 + port]
        source = source + 1 if source + 1 < count else 0
    for row in range(count + 1):
        mean = spread(0)
        for tap in range(len(weights)):
            mean = mean + item(weights, tap) * load(raw, ((row if row < count else 0) + tap) * WIDTH)
        store(rows, row * WIDTH, mean)
    for row in range(count + 1):
        for line in range(GAPS):
            rows[row, GAPS + line] /= rows[row, line]


@kernel
def departures(rows: Array, cycle: Array) -> None:
    """Turn `rows` into their departure from the common `cycle`: relative for stiffness, else a difference."""
    scaled, one, common = load(_IS_STIFFNESS, 0), spread(1), 0
    for row in range(len(rows)):
        usual = load(cycle, common * WIDTH)
        store(rows, row * WIDTH, (load(rows, row * WIDTH) - usual) / (usual * scaled + (one - scaled)))
        common = common + 1 if common + 2 < len(cycle) else 0


@kernel
def _add_product(matrix: Array, vector: Array, result: Array) -> None:
    """result += vector · matrix, for a matrix stored as (pairs of result vectors, inputs, 2, 16); inputs come in fours."""
    inputs = matrix.shape[1]
    for pair in range(matrix.shape[0]):
        a0, b0 = load(result, 2 * pair * WIDTH), load(result, (2 * pair + 1) * WIDTH)
        a1 = a2 = a3 = b1 = b2 = b3 = spread(0)
        for i in range(0, inputs, 4):
            at = (pair * inputs + i) * 2 * WIDTH
            v0, v1, v2, v3 = item(vector, i), item(vector, i + 1), item(vector, i + 2), item(vector, i + 3)
            a0, b0 = a0 + v0 * load(matrix, at), b0 + v0 * load(matrix, at + WIDTH)
            a1, b1 = a1 + v1 * load(matrix, at + 2 * WIDTH), b1 + v1 * load(matrix, at + 3 * WIDTH)
            a2, b2 = a2 + v2 * load(matrix, at + 4 * WIDTH), b2 + v2 * load(matrix, at + 5 * WIDTH)
            a3, b3 = a3 + v3 * load(matrix, at + 6 * WIDTH), b3 + v3 * load(matrix, at + 7 * WIDTH)
        store(result, 2 * pair * WIDTH, (a0 + a1) + (a2 + a3))
        store(result, (2 * pair + 1) * WIDTH, (b0 + b1) + (b2 + b3))


@kernel
def _turns(speeds: Array, turns: Array, at: float) -> float:
    """The input shaft's angle, `at` knots from the first; speed, in turns per knot, is linear between them."""
    knot = min(int(at), len(turns) - 2)
    x = at - knot
    return float(turns[knot] + x * (speeds[knot] + 0.5 * x * (speeds[knot + 1] - speeds[knot])))


@kernel
def _row(rows: Array, first: int, position: int) -> Any:
    """The row at a fixed-point position, between its two neighbours."""
    at = (first + (position >> _FRACTION_BITS)) * WIDTH
    share = spread(np.float32(position & (2**_FRACTION_BITS - 1)) * np.float32(2.0**-_FRACTION_BITS))
    before = load(rows, at)
    return before + share * (load(rows, at + WIDTH) - before)


@kernel
def advance(
    free: Array,
    drive: Array,
    decay: Array,
    ringing: Array,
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
) -> None:
    """Run from static equilibrium and fill `signals`; sample n is filtered from step n × `steps_per_sample` on.

    The first six arrays are a `Stepper`'s. `cursors[mesh, gear]` holds the first row of that gear's table in `rows`,
    its length, its rows per input turn, and its row at zero angle. `applied` holds forces at the sample rate.
    `forces`, unless empty, receives each mesh's force at every step.
    """
    meshes, outputs, modes, taps = len(constants), len(signals), decay.shape[1], filters.shape[1]
    inputs = PORTS * meshes
    state = np.zeros(
        free.shape[1], np.float32
    )  # each mode's real and imaginary part, then the port forces of the last step
    ahead = np.zeros(2 * len(free) * WIDTH, np.float32)  # each mesh's approach, then each output, over the block
    update = np.zeros(2 * len(drive) * WIDTH, np.float32)  # the next state, then each output over the block
    ports = np.zeros(drive.shape[1], np.float32)  # (step, port), then (applied force, step)
    contacts = np.zeros(meshes * WIDTH * WIDTH, np.float32)
    room = taps + 64 * WIDTH + steps_per_sample
    history = np.zeros((outputs, room + WIDTH), np.float32)
    zero, one, scaled = spread(0), spread(1), load(_IS_STIFFNESS, 0)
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
            store(ahead, mesh * WIDTH, item(constants, 2 * mesh * WIDTH + OFFSET))
        for output in range(outputs):
            store(ahead, (meshes + output) * WIDTH, zero)
        _add_product(free, state, ahead)

        for force in range(len(applied)):
            for k in range(WIDTH):
                time = (step + k + 0.5) / steps_per_sample
                before = min(int(time), applied.shape[1] - 2)
                value = applied[force, before] + (time - before) * (applied[force, before + 1] - applied[force, before])
                ports[(inputs + force) * WIDTH + k] = value
                for mesh in range(meshes):
                    ring = load(ringing, (((inputs + force) * meshes + mesh) * 2 + 1) * WIDTH - k)
                    store(ahead, mesh * WIDTH, load(ahead, mesh * WIDTH) + ring * spread(value))

        following = load(ahead, 0)
        for k in range(WIDTH):
            for mesh in range(meshes):
                row_at, own = (k * meshes + mesh) * WIDTH, 2 * mesh * WIDTH
                approach = lane(following, k)
                # Force is convex in approach, so the implicit solution is the largest of the lines' own solutions.
                line0 = item(contacts, row_at) * (approach - item(contacts, row_at + GAPS))
                line1 = item(contacts, row_at + 1) * (approach - item(contacts, row_at + GAPS + 1))
                line2 = item(contacts, row_at + 2) * (approach - item(contacts, row_at + GAPS + 2))
                line3 = item(contacts, row_at + 3) * (approach - item(contacts, row_at + GAPS + 3))
                back = item(constants, own + BACK_STIFFNESS) * (approach + item(constants, own + BACKLASH))
                front = larger(larger(larger(line0, zero), line1), larger(line2, line3))
                contact = front + smaller(back, zero)
                linear = item(constants, own + MEAN_STIFFNESS) * approach + item(constants, own + BIAS)
                gain, share1 = item(constants, own + GAIN), item(contacts, row_at + SHARES)
                share2, share3 = item(contacts, row_at + SHARES + 1), item(contacts, row_at + SHARES + 2)
                port = k * inputs + PORTS * mesh
                put(ports, port, linear - gain * contact)
                put(ports, port + 1, share1 * contact)
                put(ports, port + 2, share2 * contact)
                put(ports, port + 3, share3 * contact)
                if step + k < forces.shape[1]:
                    put(forces, mesh * forces.shape[1] + step + k, contact)
                other = mesh
                for _ in range(meshes):  # backwards round the meshes, so that the next one to be solved comes last
                    at, apart = ((PORTS * mesh * meshes + other) * 2 + 1) * WIDTH - k, 2 * meshes * WIDTH
                    normal = load(ringing, at)
                    ring = share1 * load(ringing, at + apart) - gain * normal
                    ring = ring + share2 * load(ringing, at + 2 * apart) + share3 * load(ringing, at + 3 * apart)
                    following = (load(ahead, other * WIDTH) + normal * linear) + ring * contact
                    store(ahead, other * WIDTH, following)
                    other = other - 1 if other else meshes - 1

        for mode in range(0, modes, WIDTH):
            now = load(state, mode)
            store(update, mode, load(decay, mode) * now + load(decay, modes + mode) * swap_pairs(now))
        for output in range(outputs):
            store(update, modes + output * WIDTH, load(ahead, (meshes + output) * WIDTH))
        _add_product(drive, ports, update)
        for mode in range(0, modes, WIDTH):
            store(state, mode, load(update, mode))
        for port in range(inputs):
            put(state, modes + port, item(ports, (WIDTH - 1) * inputs + port))
        for output in range(outputs):
            store(history, output * (room + WIDTH) + held, load(update, modes + output * WIDTH))
        step, held = step + WIDTH, held + WIDTH

        if held >= room or step >= (signals.shape[1] - 1) * steps_per_sample + taps:
            ready = min((held - taps) // steps_per_sample + 1, signals.shape[1] - sample)
            used = ready * steps_per_sample
            for output in range(outputs):
                start = output * (room + WIDTH)
                for n in range(ready):
                    even = odd = zero
                    for tap in range(0, taps, 2 * WIDTH):
                        at, weight = start + n * steps_per_sample + tap, output * taps + tap
                        even = even + load(history, at) * load(filters, weight)
                        odd = odd + load(history, at + WIDTH) * load(filters, weight + WIDTH)
                    signals[output, sample + n] = total(even + odd)
                for n in range(held - used):
                    history[output, n] = history[output, used + n]
            sample, held = sample + ready, held - used
