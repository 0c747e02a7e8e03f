"""From LLVM's IR to machine code, and from there into this process."""

import ctypes
import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np
from numba.core import types
from numba.core.registry import cpu_target

from odt_cli.kernels.machine.contexts import translating
from odt_cli.kernels.machine.structs import StructType
from odt_cli.kernels.machine.translating import Variant


class Code(NamedTuple):
    """A kernel with its callees, as it is stored."""

    object_file: bytes
    result: str  # the name of its type
    needs: list[str]  # the symbols of the separate kernels that it calls


def _codegen() -> Any:
    """numba's choice of processor, and its engine, which knows where to find the likes of `log`."""
    return cpu_target.target_context.codegen()


def processor() -> tuple[str, ...]:
    """What the code is made for."""
    return _codegen().magic_tuple()


def machine_code(root: Variant) -> Code:
    with translating():
        result = types.unliteral(root.translate())
    module, machine = _linked(root), _codegen()._tm
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization, tuning.slp_vectorization = True, False
    passes = llvm.create_pass_builder(machine, tuning)
    # Were they internal already, LLVM would paste each into its only caller, and optimise it again at every level.
    _set_linkage_of_callees(module, root, "linkonce_odr")
    passes.getModulePassManager().run(module, passes)
    _set_linkage_of_callees(module, root, "internal")  # other code has other functions of these names
    return Code(machine.emit_object(module), str(result), [callee.symbol for callee in needs_of(root)])


def _set_linkage_of_callees(module: Any, root: Variant, linkage: str) -> None:
    for function in module.functions:
        if not function.is_declaration and function.name != root.symbol:
            function.linkage = linkage


def needs_of(root: Variant) -> list[Variant]:
    """The separate kernels that a translated one calls, directly or not."""
    return [callee for callee in _callees_of(root) if callee.is_separate]


def _callees_of(root: Variant) -> list[Variant]:
    """Theirs too, as far as the separate ones."""
    found = [root]
    for variant in found:
        if variant is root or not variant.is_separate:
            found += [callee for callee in dict.fromkeys(variant.callees) if callee not in found]
    return found[1:]


def _linked(root: Variant) -> Any:
    parts = [callee for callee in _callees_of(root) if not callee.is_separate]
    module = root.module.clone()
    for part in parts:
        module.link_in(part.module, preserve=True)
    for library in dict.fromkeys(library for part in (root, *parts) for library in part.libraries):
        module.link_in(library._get_module_for_linking(), preserve=True)
    for variable in module.global_variables:
        if not variable.is_declaration:
            variable.linkage = "internal"
    module.verify()
    return module


def load(code: Code) -> None:
    """What it needs must have been loaded."""
    engine = _codegen()._engine._ee
    engine.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
    engine.finalize_object()


class _Raised(ctypes.Structure):
    """How numba's code describes an exception: its class, arguments and place, pickled."""

    _fields_ = (("pickled", ctypes.c_void_p), ("size", ctypes.c_int32))


def caller(root: Variant, code: Code) -> Callable[..., Any]:
    """A loaded kernel as a Python function, which releases the GIL."""
    address = _codegen()._engine.get_function_address(root.symbol)
    kinds = [ctypes.c_void_p if isinstance(arg, StructType) else _as_ctype(str(arg)) for arg in root.args]
    result_kind = ctypes.c_void_p if code.result == "none" else _as_ctype(code.result)
    raised_kind = ctypes.POINTER(_Raised)
    # numba's convention: a status is returned, and the first two arguments take the result and the exception.
    pointers = ctypes.POINTER(result_kind), ctypes.POINTER(raised_kind)
    function = ctypes.CFUNCTYPE(ctypes.c_int32, *pointers, *kinds)(address)
    whole = [position for position, arg in enumerate(root.args) if arg == types.int64]

    def call(*args: Any) -> Any:
        for position in whole:
            if not -(1 << 63) <= args[position] < 1 << 63:  # ctypes would wrap it round
                raise OverflowError(f"{args[position]} is too large for {root.function.__name__}")
        result, raised = result_kind(), raised_kind()
        if function(result, raised, *args):
            kind, arguments, _ = pickle.loads(ctypes.string_at(raised[0].pickled, raised[0].size))
            raise kind(*arguments)
        return result.value

    return call


def _as_ctype(name: str) -> Any:
    return np.ctypeslib.as_ctypes_type(np.dtype(name))
