"""Operations on 64 counters at once, which numba does not derive from a loop.

They are LLVM vector operations that name no processor: with AVX-512 most become one instruction,
and elsewhere a few. Bit i of a word belongs to counter `64 * word + i`.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LANES = 64

# numba's annotations expect callers to pass the typing context, which numba itself supplies.
intrinsic: Any = extending.intrinsic


def _vector(bits: int) -> ir.VectorType:
    return ir.VectorType(ir.IntType(bits), LANES)


def _address(context: Any, builder: Any, array_type: Any, array: Any, position: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [position])


def _counters(context: Any, builder: Any, array_type: Any, array: Any, word: Any) -> Any:
    first = _address(context, builder, array_type, array, builder.mul(word, word.type(LANES)))
    return builder.bitcast(first, _vector(array_type.dtype.bitwidth).as_pointer())


@intrinsic
def add_bits(_: Any, counts: Any, word: Any, bitmaps: Any, rows: Any) -> Any:
    """For each `row` in a tuple, add the bits of `bitmaps[row + word]` to the word's counters."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        total = _vector(8)(None)
        for row in cgutils.unpack_tuple(builder, args[3]):
            bits = builder.load(
                _address(context, builder, bitmaps, args[2], builder.add(row, args[1]))
            )
            total = builder.add(total, builder.zext(builder.bitcast(bits, _vector(1)), _vector(8)))
        target = _counters(context, builder, counts, args[0], args[1])
        before = builder.load(target, align=1)
        builder.store(builder.add(before, builder.zext(total, before.type)), target, align=1)

    return types.void(counts, types.int64, bitmaps, rows), generate


@intrinsic
def at_least(_: Any, counts: Any, word: Any, floor: Any) -> Any:
    """A bit for each of the word's counters, set if it has reached `floor`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_counters(context, builder, counts, args[0], args[1]), align=1)
        first = builder.insert_element(values.type(None), args[2], ir.IntType(32)(0))
        floors = builder.shuffle_vector(first, first, _vector(32)(None))
        return builder.bitcast(builder.icmp_signed(">=", values, floors), ir.IntType(LANES))

    return types.int64(counts, types.int64, counts.dtype), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), generate


@intrinsic
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start loading `array[position]` into the cache. A position out of bounds is harmless."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *args), cgutils.voidptr_t)
        flag = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # read, keep, data

    return types.void(array, types.int64), generate
