"""From a kernel's Python to LLVM's IR, by those of numba's stages that kernels need.

`numba.njit` would also look for closures, arrays and generators, count references, and turn every function into machine
code together with all that it calls. Here each kernel is translated once for its argument types, and calls others by
name. `lowering.py` is the last of these stages, and `linking.py` does the rest.
"""

import inspect
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
from numba.core import (
    analysis,
    bytecode,
    errors,
    funcdesc,
    interpreter,
    ir_utils,
    ssa,
    transforms,
    typeinfer,
    types,
)
from numba.core.rewrites.static_binop import DetectStaticBinops
from numba.core.rewrites.static_getitem import RewriteConstGetitems, RewriteConstSetitems
from numba.core.typed_passes import PreLowerStripPhis

from odt_cli.kernels.machine.contexts import target
from odt_cli.kernels.machine.lowering import Lowering

_ANNOTATED = {int: types.int64, bool: types.boolean, float: types.float64, None: types.none}
_MARKERS_OF_CONSTANTS = (
    RewriteConstGetitems,
    RewriteConstSetitems,
    DetectStaticBinops,
)  # as in `pair[0]` and `x**2`


@dataclass(eq=False)
class Variant:
    """A kernel for one choice of argument types."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    symbol: str
    is_inline: bool = False
    is_separate: bool = False  # its callers get no copy of it
    module: Any = None  # with the next two, what `translate` makes
    callees: list["Variant"] = field(default_factory=list)
    libraries: list[Any] = field(default_factory=list)
    _result: Any = None
    _failure: Exception | None = None
    _is_under_way: bool = False

    def result_type(self) -> Any:
        """It is inferred, which takes a translation. Where that cannot be waited for, the annotation says it."""
        if self._is_under_way or self.is_separate:
            self._result = self._result or _annotated_result(self.function)
            return self._result
        return self.translate()

    def translate(self) -> Any:
        """Those callees that are not separate are translated too. Returns the type of the result."""
        if self._failure:
            raise self._failure  # numba asks again in each round of inference, of each caller
        if self.module is None:
            self._is_under_way = True
            try:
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
        self._check(result)
        self._result = result
        descriptor = funcdesc.PythonFunctionDescriptor.from_specialized_function(
            PreLowerStripPhis()._strip_phi_nodes(body),
            *(variables, result, calls),
            mangler=lambda *_, **__: self.symbol,
            inline=self.is_inline,
            noalias=False,
            abi_tags=(),
        )
        lowered = Lowering(descriptor, body)
        self.module = llvm.parse_assembly(str(lowered.module))
        self.callees, self.libraries = lowered.callees, lowered.libraries

    def _check(self, result: Any) -> None:
        """Callers that were compiled first, perhaps in another process, have relied on the annotation."""
        name = self.function.__name__
        if isinstance(result, types.Optional):
            raise TypeError(f"{name} returns a value on some paths only")
        is_promised = self._result or (self.is_separate and "return" in self.function.__annotations__)
        if is_promised and types.unliteral(result) != _annotated_result(self.function):
            raise TypeError(f"{name} returns {result}, against its annotation")


def _annotated_result(function: Callable[..., Any]) -> Any:
    annotation = inspect.signature(function).return_annotation
    if annotation not in _ANNOTATED:
        raise TypeError(f"{function.__name__} must be annotated to return int, float, bool or None")
    return _ANNOTATED[annotation]


class _Interpreter(interpreter.Interpreter):
    def post_process(self, steps: list[Any], body: Any) -> Any:
        """Less the search for `with`, which is slow."""
        return super().post_process(
            [step for step in steps if step is not interpreter.peep_hole_delete_with_exit], body
        )


def _single_assignment_form(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    identity = bytecode.FunctionIdentity.from_function(function)
    body = _Interpreter(identity).interpret(bytecode.ByteCode(func_id=identity))
    if len(args) != body.arg_count:
        raise TypeError(f"{function.__name__} takes {body.arg_count} arguments, not {len(args)}")
    analysis.dead_branch_prune(body, args)
    for rewrite in (marker(None) for marker in _MARKERS_OF_CONSTANTS):
        for label, block in body.blocks.items():
            if rewrite.match(body, block, None, None):
                body.blocks[label] = rewrite.apply()
    body.blocks = transforms.canonicalize_cfg(body.blocks)
    body = ssa.reconstruct_ssa(body)
    body._definitions = ir_utils.build_definitions(body.blocks)
    return body


def _infer_types(body: Any, args: tuple[Any, ...]) -> tuple[Any, Any, Any]:
    """Those of the variables, of the result and of the calls."""
    unfiltered = SimpleNamespace(catch_warnings=lambda **_: nullcontext())
    inference = typeinfer.TypeInferer(target().typing_context, body, unfiltered)
    for position, name in enumerate(body.arg_names):
        inference.seed_argument(name, position, args[position])
    inference.build_constraint()
    inference.propagate()
    return inference.unify()
