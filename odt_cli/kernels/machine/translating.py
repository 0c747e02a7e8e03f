"""From a kernel's Python to LLVM's IR, by those of numba's stages that kernels need.

`numba.njit` would also look for closures, arrays and generators, count references, and turn every function into machine
code together with all that it calls. Here each kernel is translated once for its argument types, and calls others by
name. `linking.py` does the rest.
"""

import inspect
import itertools
import operator
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cache
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
from numba.core import (
    analysis,
    cgutils,
    compiler,
    errors,
    funcdesc,
    ir_utils,
    lowering,
    ssa,
    typeinfer,
    types,
)
from numba.core.callconv import create_error_model
from numba.core.registry import cpu_target
from numba.core.rewrites import rewrite_registry
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import PreLowerStripPhis
from numba.extending import models, register_model

_ANNOTATED = {int: types.int64, bool: types.boolean, float: types.float64, None: types.none}
_NUMBERS = itertools.count()


class Callee(types.Callable, types.Dummy):
    """What a kernel sees when it names another."""

    def __init__(self, name: str, variant_for: Callable[[tuple[Any, ...]], "Variant"]) -> None:
        self.variant_for = variant_for
        super().__init__(f"{name}#{next(_NUMBERS)}")  # numba takes types of one name for the same

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        if kws:
            raise errors.TypingError(f"{self.name} takes its arguments by position")
        args = tuple(types.unliteral(arg) for arg in args)  # or each constant would have a variant
        return self.variant_for(args).result_type()(*args)

    def get_impl_key(self, sig: Any) -> Any:
        return self

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True


register_model(Callee)(models.OpaqueModel)


@dataclass(eq=False)
class Variant:
    """A kernel for one choice of argument types."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    symbol: str
    is_inline: bool = False
    is_separate: bool = False  # its callers get no copy of it
    module: Any = None
    callees: list["Variant"] = field(default_factory=list)
    libraries: list[Any] = field(default_factory=list)  # of numba's own functions, such as `min`
    _result: Any = None
    _failure: Exception | None = None
    _is_under_way: bool = False

    def result_type(self) -> Any:
        """It is inferred, which takes a translation. Where that cannot be waited for, the annotation says it."""
        if self._result is None and (self._is_under_way or self.is_separate):
            annotation = inspect.signature(self.function).return_annotation
            if annotation not in _ANNOTATED:
                raise TypeError(f"{self.function.__name__} must be annotated to return a number or None")
            self._result = _ANNOTATED[annotation]
        return self.translate() if self._result is None else self._result

    def translate(self) -> Any:
        """Make `module`, and that of every callee that is not separate. Returns the type of the result."""
        if self._failure:
            raise self._failure  # numba asks again in each round of the inference of each caller
        if self.module is None:
            self._is_under_way = True
            try:
                with ConfigStack().enter(_flags()):
                    self._translate()
            except errors.NumbaError as error:
                self._failure = error
                raise
            finally:
                self._is_under_way = False
        return self._result

    def _translate(self) -> None:
        body = _single_assignment_form(self.function, self.args)
        variables, result, calls = _infer_types(body, self.args)
        if isinstance(result, types.Optional) or self._result not in (None, types.unliteral(result)):
            raise TypeError(f"{self.function.__name__} returns {result}, which is not what it should")
        self._result = result
        descriptor = funcdesc.PythonFunctionDescriptor.from_specialized_function(
            PreLowerStripPhis()._strip_phi_nodes(body),
            *(variables, result, calls),
            mangler=lambda *_, **__: self.symbol,
            inline=self.is_inline,
            noalias=False,
            abi_tags=(),
        )
        self.module = _Lowering.module_of(self, descriptor, body)


def _single_assignment_form(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    body = compiler.run_frontend(function)
    analysis.dead_branch_prune(body, args)
    # These mark constant indices and exponents, as in `pair[0]`.
    rewrite_registry.apply("before-inference", SimpleNamespace(func_ir=body, typemap=None, calltypes=None))
    body = ssa.reconstruct_ssa(body)
    body._definitions = ir_utils.build_definitions(body.blocks)
    return body


def _infer_types(body: Any, args: tuple[Any, ...]) -> tuple[Any, Any, Any]:
    """Those of the variables, of the result and of the calls."""
    if len(args) != body.arg_count:
        raise errors.TypingError(f"{body.func_id.func_name} takes {body.arg_count} arguments")
    unfiltered = SimpleNamespace(catch_warnings=lambda **_: nullcontext())
    inference = typeinfer.TypeInferer(_target().typing_context, body, unfiltered)
    for position, name in enumerate(body.arg_names):
        inference.seed_argument(name, position, args[position])
    inference.build_constraint()
    inference.propagate()
    return inference.unify()


@cache
def _flags() -> Any:
    """numba's own functions inherit these. Without its runtime nothing can allocate, and no references are counted."""
    flags = compiler.Flags()
    flags.nrt, flags.error_model = False, "numpy"
    return flags


@cache
def _target() -> Any:
    context = cpu_target.target_context
    return context.subtarget(
        typing_context=_Remembering(context.typing_context),
        enable_nrt=False,
        error_model=create_error_model("numpy", context),
    )


class _Remembering:
    """numba's typing context, which tries dozens of templates each time that it meets `a + b`, asked once."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._resolved: dict[Any, Any] = {}
        self.resolve_getattr = cache(context.resolve_getattr)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, args: Any, kws: Any) -> Any:
        key = function, *args, *dict(kws).items()
        if key not in self._resolved:
            self._resolved[key] = self._context.resolve_function_type(function, args, kws)
        return self._resolved[key]


class _Lowering(lowering.Lower):
    variant: Variant

    @classmethod
    def module_of(cls, variant: Variant, descriptor: Any, body: Any) -> Any:
        library = SimpleNamespace(
            create_ir_module=_target().create_module, add_linking_library=variant.libraries.append
        )
        with _target().push_code_library(library):
            self = cls(_target(), library, descriptor, body)
            self.variant = variant
            self.lower_normal_function(descriptor)
        return llvm.parse_assembly(str(self.module))

    def lower_call(self, result: Any, call: Any) -> Any:
        callee = self.typeof(call.func.name)
        if not isinstance(callee, Callee):
            return super().lower_call(result, call)
        signature, convention = self.fndesc.calltypes[call], self.call_conv
        variant = callee.variant_for(signature.args)
        self.variant.callees.append(variant)
        kind = convention.get_function_type(signature.return_type, signature.args)
        status, value = convention.call_function(
            self.builder,
            cgutils.get_or_insert_function(self.module, kind, variant.symbol),
            signature.return_type,
            signature.args,
            self.fold_call_args(callee, signature, call.args, call.vararg, call.kws),
        )
        with cgutils.if_unlikely(self.builder, status.is_error):
            convention.return_status_propagate(self.builder, status)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def lower_binop(self, result: Any, operation: Any, function: Any) -> Any:
        if function is operator.pow:  # numba multiplies out a constant exponent
            return super().lower_binop(result, operation, function)
        return self._apply(function, self.fndesc.calltypes[operation], result, operation.lhs, operation.rhs)

    def lower_getitem(self, result: Any, _: Any, container: Any, index: Any, signature: Any) -> Any:
        return self._apply(operator.getitem, signature, result, container, index)

    def lower_setitem(self, container: Any, index: Any, value: Any, signature: Any) -> Any:
        return self._apply(operator.setitem, signature, signature.return_type, container, index, value)

    def _apply(self, function: Any, signature: Any, result: Any, *operands: Any) -> Any:
        """As numba does it, but without resolving the types all over again."""
        values = [self._cast_var(*pair) for pair in zip(operands, signature.args, strict=True)]
        value = _implementation(function, signature.args)(self.builder, values)
        return self.context.cast(self.builder, value, signature.return_type, result)


@cache
def _implementation(function: Any, args: tuple[Any, ...]) -> Any:
    typing = _target().typing_context
    kind = typing.resolve_value_type(function)
    return _target().get_function(kind, kind.get_call_type(typing, args, {}))
