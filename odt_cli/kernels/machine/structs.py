"""Mutable records with named fields, built in Python and passed to kernels as one pointer.

A NamedTuple would be copied field by field at every call, and a structref needs numba's runtime.
"""

import ctypes
from functools import cache
from inspect import get_annotations
from struct import pack_into, unpack_from
from typing import Any, Self

import numba
import numpy as np
from numba.core import imputils, types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import models, register_model

from odt_cli.kernels.machine.spans import CACHE_LINE, I64, SpanType, address_of

_SLOT = 16  # bytes a field: the size of a span
_SCALARS = {int: (types.int64, "q"), bool: (types.boolean, "?"), float: (types.float64, "d")}


class Struct:
    """Subclasses annotate their fields as `int`, `bool`, `float`, `Self`, a span or another struct.

    Scalars default to zero, and a `Self` link points at the struct itself until it is set.
    Spans and structs must be given, and their types decide which specialisation is compiled.
    """

    _layout: dict[str, tuple[int, Any]]
    _block: Any
    _links: list[str]
    _given: list[str]

    def __init_subclass__(cls) -> None:
        cls._layout = {
            name: (CACHE_LINE + _SLOT * at, kind)
            for at, (name, kind) in enumerate(get_annotations(cls).items())
        }
        # Padded on both sides, so that threads never write to the same cache line.
        cls._block = ctypes.c_int64 * ((_SLOT * len(cls._layout) + 2 * CACHE_LINE) // 8)
        cls._links = [name for name, (_, kind) in cls._layout.items() if kind is Self]
        cls._given = [
            name for name, (_, kind) in cls._layout.items() if kind is not Self and kind not in _SCALARS
        ]

    def __init__(self, **fields: Any) -> None:
        memory = self._block()
        state = vars(self)
        state.update(_memory=memory, _address=ctypes.addressof(memory))
        state["_as_parameter_"] = memory  # what ctypes passes to a kernel
        struct: Any = type(self)
        state["_numba_type_"] = _struct_type(struct, *[fields[name].dtype for name in self._given])
        state["dtype"] = state["_numba_type_"]  # as a field of another struct
        for name in self._links:
            pack_into("Q", memory, self._layout[name][0], self._address)
        for name, value in fields.items():
            self.__setattr__(name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        offset, kind = self._layout[name]
        if type(value) is np.ndarray:
            if name in self.__dict__ and self.__dict__[name].dtype != value.dtype:
                raise TypeError(f"{name} is a span of {self.__dict__[name].dtype}, not of {value.dtype}")
            pack_into("Qq", self._memory, offset, address_of(value), len(value))
        elif kind in _SCALARS:
            return pack_into(_SCALARS[kind][1], self._memory, offset, value)
        else:
            pack_into("Q", self._memory, offset, value._address)
        if name != "parent":  # the parent owns this struct; a cycle would hold large spans until a collection
            self.__dict__[name] = value  # keeps the memory alive

    def __getattr__(self, name: str) -> Any:
        offset, kind = self._layout.get(name, (0, None))
        if kind not in _SCALARS:
            raise AttributeError(name)
        return unpack_from(_SCALARS[kind][1], self._memory, offset)[0]


class StructType(types.Type):
    def __init__(self, struct: type[Struct], kinds: tuple[types.Type, ...]) -> None:
        self.struct, self.kinds = struct, kinds
        super().__init__(f"{struct.__name__}[{', '.join(map(str, kinds))}]")

    def field(self, name: str) -> types.Type:
        kind = self.struct._layout[name][1]
        if kind is Self:
            return self
        return _SCALARS[kind][0] if kind in _SCALARS else self.kinds[self.struct._given.index(name)]


@cache
def _struct_type(struct: type[Struct], *kinds: Any) -> StructType:
    spans = (kind if isinstance(kind, StructType) else SpanType(numba.from_dtype(kind)) for kind in kinds)
    return StructType(struct, tuple(spans))


register_model(StructType)(models.OpaqueModel)


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> types.Type | None:
        return struct.field(name) if name in struct.struct._layout else None


def _slot(context: Any, builder: Any, struct: StructType, pointer: Any, name: str) -> Any:
    slot = builder.gep(pointer, [I64(struct.struct._layout[name][0])], inbounds=True)
    return builder.bitcast(slot, context.get_data_type(struct.field(name)).as_pointer())


@imputils.lower_getattr_generic(StructType)
def _get(context: Any, builder: Any, struct: StructType, pointer: Any, name: str) -> Any:
    field, slot = struct.field(name), _slot(context, builder, struct, pointer, name)
    return builder.load(slot) if isinstance(field, SpanType) else context.unpack_value(builder, field, slot)


@imputils.lower_setattr_generic(StructType)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    struct, given = signature.args
    value = context.cast(builder, args[1], given, struct.field(name))
    context.pack_value(builder, struct.field(name), value, _slot(context, builder, struct, args[0], name))
