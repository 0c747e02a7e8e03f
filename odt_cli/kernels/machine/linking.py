"""A numba pipeline for kernels that only other kernels call.

numba optimises every function together with all that it calls, and turns each into machine code. Along a chain of
calls the innermost code is thus compiled once for every level. Here it stays LLVM's IR until an entry links it in.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class LinkOnly(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Unemitted(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _Unemitted(JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        return _WithoutEnvironments(self._codegen)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0  # as for any function that Python cannot call


class _WithoutEnvironments:
    """Only machine code has a place for the Python objects that a function uses, and kernels use none."""

    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, name: str, environment: Any) -> None:
        pass
