"""Sixteen float32 values that numba holds in vector registers.

numba's own vectoriser keeps short accumulators in memory, which costs the solver a factor of three. LLVM splits these
vectors to suit any processor. Arrays must be C-contiguous float32, are indexed as if flat, and are not bounds-checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from geartwin.simulation.aliases import Array

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):
    pass


lanes = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def aligned(*shape: int) -> Array:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    size = 4 * math.prod(shape)
    raw = np.empty(size + 64, np.uint8)
    start = -raw.__array_interface__["data"][0] % 64
    return raw[start : start + size].view(np.float32).reshape(shape)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]])


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)([0] * WIDTH))


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """`array.flat[start : start + 16]`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return lanes(array, types.intp), build


@intrinsic
def store(typing: Any, array: Any, start: Any, value: Any) -> Any:
    """`array.flat[start : start + 16] = value`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return types.none(array, types.intp, lanes), build


@intrinsic
def item(typing: Any, array: Any, index: Any) -> Any:
    """`array.flat[index]` in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(builder, builder.load(_address(context, builder, signature, arguments)))

    return lanes(array, types.intp), build


@intrinsic
def number(typing: Any, array: Any, index: Any) -> Any:
    """`array.flat[index]`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments))

    return types.float32(array, types.intp), build


@intrinsic
def put(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """`array.flat[index] = value`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments))

    return types.none(array, types.intp, types.float32), build


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """A number in every lane."""
    return lanes(types.float32), lambda context, builder, signature, arguments: _spread(builder, arguments[0])


@intrinsic
def first(typing: Any, value: Any) -> Any:
    """`value[0]`."""
    return types.float32(lanes), lambda _, builder, __, arguments: builder.extract_element(*arguments, _INDEX(0))


def _reordering(order: list[int]) -> Any:
    mask = ir.VectorType(_INDEX, WIDTH)(order)
    return lanes(lanes), lambda context, builder, signature, arguments: builder.shuffle_vector(*2 * arguments, mask)


@intrinsic
def swap_pairs(typing: Any, value: Any) -> Any:
    """Lanes 1, 0, 3, 2, …: real and imaginary parts exchanged."""
    return _reordering([index ^ 1 for index in range(WIDTH)])


@intrinsic
def drop_first(typing: Any, value: Any) -> Any:
    """Lanes 1, 2, …, 15, 0."""
    return _reordering([*range(1, WIDTH), 0])


@intrinsic
def four_up(typing: Any, value: Any) -> Any:
    """Lanes 12, …, 15, 0, …, 11."""
    return _reordering([(index - 4) % WIDTH for index in range(WIDTH)])


@intrinsic
def fours(typing: Any, array: Any, start: Any, stride: Any, places: Any, at: Any) -> Any:
    """For j from 0 to 3, the lanes `array.flat[start + stride * int(places.flat[at + lane]) + j]`.

    Each lane's four are one load, and are then transposed.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def mixed(first: Any, second: Any, order: Any) -> Any:
            return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(order))(list(order)))

        def four(lane: int) -> Any:
            place = builder.fptosi(builder.load(builder.gep(indices, [_INDEX(lane)])), arguments[2].type)
            address = builder.gep(values, [builder.mul(place, arguments[2])])
            return builder.load(builder.bitcast(address, ir.VectorType(ir.FloatType(), 4).as_pointer()), align=4)

        def in_each_four(first: Any, second: Any, order: tuple[int, ...]) -> Any:
            return mixed(first, second, [base + each for base in range(0, WIDTH, 4) for each in order])

        values = _address(context, builder, signature, arguments)
        indices = builder.gep(context.make_array(signature.args[3])(context, builder, arguments[3]).data, arguments[4:])
        halves = [[mixed(four(j + base), four(j + base + 4), range(8)) for base in (0, 8)] for j in range(4)]
        a, b, c, d = (mixed(low, high, range(WIDTH)) for low, high in halves)
        pairs = [(in_each_four(a, b, order), in_each_four(c, d, order)) for order in ((0, 16, 1, 17), (2, 18, 3, 19))]
        results = [in_each_four(*pair, order) for pair in pairs for order in ((0, 1, 16, 17), (2, 3, 18, 19))]
        return context.make_tuple(builder, signature.return_type, results)

    return types.UniTuple(lanes, 4)(array, types.intp, types.intp, places, types.intp), build


@intrinsic
def if_above(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(a > b, then, otherwise)`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return lanes(lanes, lanes, lanes, lanes), build


@intrinsic
def any_above(typing: Any, a: Any, b: Any) -> Any:
    """`(a > b).any()`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *arguments), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(lanes, lanes), build


@intrinsic
def larger(typing: Any, a: Any, b: Any) -> Any:
    """`max` of two float32 in one instruction, without Python's rule for NaN."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return types.float32(types.float32, types.float32), build


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{WIDTH}f32")
        return builder.call(reduce, [ir.FloatType()(-0.0), arguments[0]], fastmath=("reassoc",))

    return types.float32(lanes), build


def _elementwise(function: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Any:
        return lanes(lanes, lanes), lambda context, builder, signature, arguments: instruction(builder, *arguments)

    overload(function)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == lanes else None)


_elementwise(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=("contract",)))
_elementwise(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=("contract",)))
_elementwise(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=("contract",)))
_elementwise(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
