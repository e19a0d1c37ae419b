"""A SIMD vector for kernels: 512 bits, which is one cache line of memory.

numba has no vector type of its own. This one names no processor: LLVM turns each operation into
one instruction with AVX-512, two with AVX2, and four with SSE or NEON.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

WORD = 64
VECTOR_WORDS = 8
VECTOR_BITS = WORD * VECTOR_WORDS
VECTOR_BYTES = VECTOR_BITS // 8
VECTOR_FLOATS = VECTOR_BITS // 32

# numba's annotations expect callers to pass the typing context, which numba itself supplies.
intrinsic: Any = extending.intrinsic
LLVM_VECTOR = ir.VectorType(ir.IntType(WORD), VECTOR_WORDS)


class VectorType(types.Type):
    pass


vector = VectorType("Vector")
extending.register_model(VectorType)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, LLVM_VECTOR)
)


def _define(operation: Any, instruction: str) -> None:
    """Give vectors a bitwise operator."""

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return vector(vector, vector), lambda _, builder, __, args: getattr(builder, instruction)(
            *args
        )

    @extending.overload(operation, strict=False)
    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if left == right == vector else None


_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")


def _repeated(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(
        ir.VectorType(value.type, count)(None), value, cgutils.int32_t(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, count)(None))


def _any(builder: Any, flags: Any) -> Any:
    return cgutils.is_true(builder, builder.bitcast(flags, ir.IntType(flags.type.count)))


@intrinsic
def address(_: Any, array: Any, position: Any) -> Any:
    """Where `array[position]` is in memory."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        return builder.ptrtoint(builder.gep(data, [args[1]]), ir.IntType(WORD))

    return types.int64(array, types.int64), generate


@intrinsic
def load(_: Any, location: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(builder.inttoptr(args[0], LLVM_VECTOR.as_pointer()), align=1)

    return vector(types.int64), generate


@intrinsic
def store(_: Any, location: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[1], builder.inttoptr(args[0], LLVM_VECTOR.as_pointer()), align=1)

    return types.void(types.int64, vector), generate


@intrinsic
def repeat(_: Any, word: Any) -> Any:
    """A vector of equal words."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _repeated(builder, args[0], VECTOR_WORDS)

    return vector(types.int64), generate


@intrinsic
def any_set(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _any(builder, builder.icmp_unsigned("!=", args[0], LLVM_VECTOR(None)))

    return types.boolean(vector), generate


@intrinsic
def count_set(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        count = builder.ctpop(builder.bitcast(args[0], ir.IntType(VECTOR_BITS)))
        return builder.trunc(count, ir.IntType(WORD))

    return types.int64(vector), generate


@intrinsic
def any_above(_: Any, bits: Any, bar: Any) -> Any:
    """Whether any of the 16 floats that a vector can also hold is above `bar`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bars = _repeated(builder, args[1], VECTOR_FLOATS)
        return _any(builder, builder.fcmp_ordered(">", builder.bitcast(args[0], bars.type), bars))

    return types.boolean(vector, types.float32), generate


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of a word's lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), generate


@intrinsic
def prefetch(_: Any, location: Any) -> Any:
    """Start loading a cache line. Any address is harmless."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer, flag = builder.inttoptr(args[0], cgutils.voidptr_t), cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, flag(0), flag(3), flag(1)])  # read, keep, data

    return types.void(types.int64), generate
