"""Sixteen float32 numbers as one value in a kernel, with +, *, / and max.

Left to itself, the compiler keeps a row's running sum in memory, and spends as long on entering a
short loop as on running it. LLVM maps these values to whichever registers the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from spacy_wordclasses.support.jit import FAST_MATH

intrinsic: Callable[..., Any] = extending.intrinsic  # its own types keep the first parameter

LANES = 16
_IR = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _IR))


def aligned_zeros(*shape: int) -> np.ndarray:
    """A float32 array that begins at a cache line, so that no load of lanes straddles two."""
    spare = np.zeros(math.prod(shape) + LANES, np.float32)
    return spare[-spare.ctypes.data // spare.itemsize % LANES :][: len(spare) - LANES].reshape(
        shape
    )


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """`array.ravel()[start : start + LANES]`, of a contiguous float32 or int8 array. Unchecked."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        values = builder.load(_address(context, builder, array, *arguments), align=1)
        return builder.sitofp(values, _IR) if array.dtype == types.int8 else values

    if array.layout == "C" and array.dtype in (types.float32, types.int8):
        return _LANES(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, start: Any, values: Any) -> Any:
    """The reverse of `load`, for float32."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=1)

    if array.layout == "C" and array.dtype == types.float32:
        return types.void(array, types.intp, _LANES), generate


@intrinsic
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Begin to bring `array.ravel()[place]` into the cache. Any place is safe."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # to read, as data

    return types.void(array, types.intp), generate


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        first = builder.insert_element(_IR(ir.Undefined), arguments[0], cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))

    return _LANES(types.float32), generate


@intrinsic
def lane_sum(_: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _IR])
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        reduce = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(reduce, [ir.FloatType()(0), arguments[0]], fastmath=FAST_MATH)

    return types.float32(_LANES), generate


@intrinsic
def lane_max(_: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        kind, name = ir.FunctionType(ir.FloatType(), [_IR]), f"llvm.vector.reduce.fmax.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return types.float32(_LANES), generate


def _define(function: Any, build: Callable[..., Any]) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            return build(builder, *arguments)

        return _LANES(_LANES, _LANES), generate

    @overload(function)
    def choose(left, right):  # type: ignore[no-untyped-def] # noqa: ANN001, ANN202
        # numba wants the same signature here as in the implementation.
        return (lambda left, right: apply(left, right)) if left == right == _LANES else None


_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=FAST_MATH))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=FAST_MATH))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b, flags=FAST_MATH))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
