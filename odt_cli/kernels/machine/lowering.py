"""From numba's typed IR to LLVM's. It is numba's lowering, with calls by name and fewer needless instructions."""

import operator
from collections import Counter
from functools import cache
from types import SimpleNamespace
from typing import Any

from numba.core import analysis, cgutils, ir, lowering, types
from numba.extending import models, register_model

from odt_cli.kernels.machine.contexts import target
from odt_cli.kernels.machine.loops import LOOP_STEPS, without_unrolling


class Callee(types.Callable, types.Dummy):
    """What a kernel sees when it names another."""

    def __init__(self, name: str, variant_for: Any) -> None:
        self.variant_for = variant_for
        super().__init__(name)

    @property
    def key(self) -> Any:
        return self.variant_for  # names repeat

    def get_call_type(self, context: Any, args: Any, keywords: Any) -> Any:
        if keywords:
            raise TypeError(f"{self.name} takes its arguments by position")
        args = tuple(types.unliteral(arg) for arg in args)  # or each constant would have a variant
        return self.variant_for(args).result_type()(*args)

    def get_impl_key(self, signature: Any) -> Any:
        return self

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True


register_model(Callee)(models.OpaqueModel)


class Lowering(lowering.Lower):
    """Once made, it holds the function's `module`, and what that must be linked with."""

    def __init__(self, descriptor: Any, body: Any) -> None:
        self.callees: list[Any] = []  # variants of kernels
        self.libraries: list[Any] = []  # of numba's own functions
        library = SimpleNamespace(
            create_ir_module=target().create_module, add_linking_library=self.libraries.append
        )
        super().__init__(target(), library, descriptor, body)
        with target().push_code_library(library):
            self.lower_normal_function(descriptor)

    def init(self) -> None:
        """A variable with one assignment needs no place in memory: in this form of IR, every use comes later."""
        assigned = Counter(
            statement.target.name
            for block in self.blocks.values()
            for statement in block.find_insts(ir.Assign)
        )
        self._values: dict[str, Any] = {name: None for name, count in assigned.items() if count == 1}

    def storevar(self, value: Any, name: str) -> None:
        if name in self._values:
            self._values[name] = value
            return
        if name not in self.varmap:
            self.varmap[name] = self._on_stack(value.type)
        self.builder.store(value, self.varmap[name])

    def loadvar(self, name: str) -> Any:
        return self._values[name] if name in self._values else self.builder.load(self.varmap[name])

    def _on_stack(self, kind: Any) -> Any:
        with self.builder.goto_entry_block():
            return self.builder.alloca(kind)

    def lower_function_body(self) -> Any:
        """Each block comes after all that lead to it, loops aside. Returns the entry block, which is still open."""
        self.pre_lower()
        entry = self.builder.block
        order = analysis.compute_cfg_from_blocks(self.blocks).topo_order()
        self.blkmap = {label: self.function.append_basic_block() for label in order}
        lowered = set()
        for label in order:
            self.builder.position_at_end(self.blkmap[label])
            self.lower_block(self.blocks[label])
            lowered.add(label)
            if lowered.intersection(self.blocks[label].terminator.get_targets()):  # it closes a loop
                self.builder.block.terminator.set_metadata("llvm.loop", without_unrolling(self.module))
        return entry

    def lower_block(self, block: Any) -> None:
        """Nearly all statements are assignments, which `lower_inst` would also spell out for a debugger."""
        for statement in block.body:
            self.loc = statement.loc
            if isinstance(statement, ir.Assign):
                name = statement.target.name
                self.storevar(self.lower_assign(self.typeof(name), statement), name)
            else:
                self.lower_inst(statement)

    def lower_call(self, result: Any, call: Any) -> Any:
        callee = self.typeof(call.func.name)
        if not isinstance(callee, Callee):
            return super().lower_call(result, call)
        signature = self.fndesc.calltypes[call]
        variant = callee.variant_for(signature.args)
        self.callees.append(variant)
        values = self.fold_call_args(callee, signature, call.args, call.vararg, call.kws)
        value = self._call(variant.symbol, signature, values)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def _call(self, symbol: str, signature: Any, values: list[Any]) -> Any:
        """numba's convention: the first arguments take the result and the exception, and the status is 0 if none."""
        context, builder = self.context, self.builder
        kind = context.call_conv.get_function_type(signature.return_type, signature.args)
        function = cgutils.get_or_insert_function(self.module, kind, symbol)
        result, raised = self._on_stack(kind.args[0].pointee), builder.function.args[1]
        flattened = context.get_arg_packer(signature.args).as_arguments(builder, values)
        status = builder.call(function, [result, raised, *flattened])
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, status)):
            builder.ret(status)
        return context.get_returned_value(builder, signature.return_type, builder.load(result))

    def lower_expr(self, result: Any, expression: Any) -> Any:
        if expression.op in LOOP_STEPS:
            kind, step = LOOP_STEPS[expression.op]
            if self.typeof(expression.value.name) == kind:
                return step(self.context, self.builder, self.loadvar(expression.value.name))
        return super().lower_expr(result, expression)

    def lower_binop(self, result: Any, operation: Any, function: Any) -> Any:
        if function is operator.pow:  # numba multiplies out a constant exponent
            return super().lower_binop(result, operation, function)
        return self._apply(function, self.fndesc.calltypes[operation], result, operation.lhs, operation.rhs)

    def lower_getitem(self, result: Any, _: Any, container: Any, index: Any, signature: Any) -> Any:
        return self._apply(operator.getitem, signature, result, container, index)

    def lower_setitem(self, container: Any, index: Any, value: Any, signature: Any) -> Any:
        return self._apply(operator.setitem, signature, signature.return_type, container, index, value)

    def _apply(self, function: Any, signature: Any, result: Any, *operands: Any) -> Any:
        """An operator, whose implementation numba would look for anew at every use."""
        values = [self._cast_var(*pair) for pair in zip(operands, signature.args, strict=True)]
        value = _implementation(function, signature.args)(self.builder, values)
        return self.context.cast(self.builder, value, signature.return_type, result)


@cache
def _implementation(function: Any, args: tuple[Any, ...]) -> Any:
    typing = target().typing_context
    kind = typing.resolve_value_type(function)
    return target().get_function(kind, kind.get_call_type(typing, args, {}))
