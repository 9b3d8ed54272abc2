"""Sixteen float32 values as one Numba value, which the processor holds in vector registers.

Numba vectorises one loop at a time, and so keeps the running sums of a matrix product in memory.
These operations keep them in registers. Every lane takes the same steps, so a cell's result does
not depend on where it stands. Arrays are flat float32, and no index is checked.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

LANES = 16
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
Lanes = Any


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


register_model(_LanesType)(_LanesModel)
_TYPE = _LanesType()
_ARRAY = types.float32[::1]


def _operation(signature: Any, emit: Callable[..., Any]) -> Any:
    """A function for kernels, whose code is `emit(builder, *arguments)`; arrays are pointers."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        values = [
            context.make_array(kind)(context, builder, value).data if kind == _ARRAY else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        result = emit(builder, *values)
        return context.get_dummy_value() if signature.return_type == types.void else result

    by_arity: list[Callable[..., Any]] = [
        lambda context, first: (signature, generate),
        lambda context, first, second: (signature, generate),
        lambda context, first, second, third: (signature, generate),
    ]
    return intrinsic(by_arity[len(signature.args) - 1])


def _address(builder: Any, data: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), _FLOATS.as_pointer())


def _load(builder: Any, data: Any, index: Any) -> Any:
    return builder.load(_address(builder, data, index), align=4)


def _store(builder: Any, data: Any, index: Any, lanes: Any) -> None:
    builder.store(lanes, _address(builder, data, index), align=4)


def _repeat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _repeat_item(builder: Any, data: Any, index: Any) -> Any:
    return _repeat(builder, builder.load(builder.gep(data, [index])))


def _multiply_add(builder: Any, *factors_and_term: Any) -> Any:
    name = f"llvm.fmuladd.v{LANES}f32"
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(function, factors_and_term)


def _choose(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _to_exponent(builder: Any, lanes: Any) -> Any:
    bits = builder.shl(builder.bitcast(lanes, _INTEGERS), _INTEGERS([23] * LANES))
    return builder.bitcast(bits, _FLOATS)


def _any(builder: Any, lanes: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_unordered("!=", lanes, _FLOATS(None)), ir.IntType(LANES))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


load = _operation(_TYPE(_ARRAY, types.intp), _load)
store = _operation(types.void(_ARRAY, types.intp, _TYPE), _store)
repeat = _operation(_TYPE(types.float32), _repeat)
repeat_item = _operation(_TYPE(_ARRAY, types.intp), _repeat_item)
add = _operation(_TYPE(_TYPE, _TYPE), ir.IRBuilder.fadd)
subtract = _operation(_TYPE(_TYPE, _TYPE), ir.IRBuilder.fsub)
multiply = _operation(_TYPE(_TYPE, _TYPE), ir.IRBuilder.fmul)
divide = _operation(_TYPE(_TYPE, _TYPE), ir.IRBuilder.fdiv)
larger = _operation(_TYPE(_TYPE, _TYPE), _choose(">"))
smaller = _operation(_TYPE(_TYPE, _TYPE), _choose("<"))
multiply_add = _operation(_TYPE(_TYPE, _TYPE, _TYPE), _multiply_add)
any_nonzero = _operation(types.boolean(_TYPE), _any)
to_exponent = _operation(_TYPE(_TYPE), _to_exponent)
"""Shift the lowest nine bits of each lane into its sign and exponent."""
