"""Writes a function of linalg ops on tensors, with static or dynamic shapes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

Extent = int | str  # A size, or the name of the index that holds it.


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple[Extent, ...]
    element: str

    @property
    def type(self) -> str:
        sizes = (str(size) if isinstance(size, int) else "?" for size in self.shape)
        return f"tensor<{'x'.join([*sizes, self.element])}>"


def types(values: Iterable[Value]) -> str:
    return ", ".join(value.type for value in values)


def typed(values: Sequence[Value]) -> str:
    return f"{', '.join(value.name for value in values)} : {types(values)}"


def affine_maps(loops: Iterable[str], operands: Iterable[str]) -> str:
    domain = ", ".join(loops)
    return ", ".join(f"affine_map<({domain}) -> ({', '.join(each)})>" for each in operands)


class Function:
    """`@main`, op by op. If it is `dynamic`, the compiler sees no size of any argument."""

    def __init__(self, dynamic: bool = False) -> None:
        self.dynamic = dynamic
        self.arguments: list[Value] = []
        self.shapes: list[tuple[int, ...]] = []  # Of the arguments, at run time.
        self._lines: list[str] = []

    def op(self, text: str, results: int = 1) -> str:
        name = f"%v{len(self._lines)}"
        self._lines.append(f"{name}{f':{results}' if results > 1 else ''} = {text}")
        return name

    def constant(self, value: object, element: str = "f32") -> str:
        return self.op(f"arith.constant {value} : {element}")

    def argument(self, *sizes: int, element: str = "f32", hidden: Iterable[int] = ()) -> Value:
        """`hidden` lists dimensions that are dynamic in any case."""
        name, shape = f"%arg{len(self.arguments)}", list[Extent](sizes)
        dims = range(len(sizes)) if self.dynamic else list(hidden)
        for dim in dims:
            shape[dim] = "?"
        type_ = Value(name, tuple(shape), element).type
        for dim in dims:
            shape[dim] = self.op(f"tensor.dim {name}, {self.constant(dim, 'index')} : {type_}")
        self.arguments.append(Value(name, tuple(shape), element))
        self.shapes.append(sizes)
        return self.arguments[-1]

    def as_float(self, extent: Extent) -> str:
        if isinstance(extent, int):
            return self.constant(f"{extent}.0")
        wide = self.op(f"arith.index_cast {extent} : index to i64")
        return self.op(f"arith.sitofp {wide} : i64 to f32")

    def minus(self, extent: Extent, amount: int) -> Extent:
        if isinstance(extent, int):
            return extent - amount
        return self.op(f"arith.subi {extent}, {self.constant(amount, 'index')} : index")

    def empty(self, shape: Sequence[Extent], element: str = "f32") -> Value:
        sizes = ", ".join(size for size in shape if isinstance(size, str))
        type_ = Value("", tuple(shape), element).type
        return Value(self.op(f"tensor.empty({sizes}) : {type_}"), tuple(shape), element)

    def fill(self, shape: Sequence[Extent], value: str = "0.0", element: str = "f32") -> Value:
        scalar = self.constant(value, element)
        return self.into(f"linalg.fill ins({scalar} : {element})", self.empty(shape, element))

    def into(self, head: str, out: Value) -> Value:
        """An op with one destination. `head` is its text before `outs`."""
        name = self.op(f"{head} outs({typed([out])}) -> {out.type}")
        return Value(name, out.shape, out.element)

    def named(self, op: str, ins: Sequence[Value], out: Value) -> Value:
        return self.into(f"{op} ins({typed(ins)})", out)

    def generic(
        self, spec: str, ins: Sequence[Value], outs: Sequence[Value], body: str, order: str = ""
    ) -> Value:
        """Returns the last result. `spec` is as for einsum: "ij,j->i".

        `body` has statements parted by semicolons, on %a, %b, ... for the operands in order. It
        yields %r, or %r0, %r1, ... if there are several results. The loops are in `order`, or else
        the parallel ones come first.
        """
        inputs, outputs = (side.split(",") for side in spec.split("->"))
        loops = list(dict.fromkeys(order or "".join(outputs + inputs)))
        kinds = ", ".join('"parallel"' if loop in outputs[0] else '"reduction"' for loop in loops)
        block = (f"%{chr(ord('a') + i)}: {each.element}" for i, each in enumerate([*ins, *outs]))
        several = len(outs) > 1
        yielded = ", ".join(f"%r{i}" for i in range(len(outs))) if several else "%r"
        lines = [
            f"linalg.generic {{indexing_maps = [{affine_maps(loops, inputs + outputs)}],",
            f"    iterator_types = [{kinds}]}} ins({typed(ins)}) outs({typed(outs)}) {{",
            f"^bb0({', '.join(block)}):",
            *(f"  {statement.strip()}" for statement in body.split(";")),
            f"  linalg.yield {yielded} : {', '.join(out.element for out in outs)}",
            f"}} -> ({types(outs)})",
        ]
        name = self.op("\n  ".join(lines), len(outs))
        last = outs[-1]
        return Value(f"{name}#{len(outs) - 1}" if several else name, last.shape, last.element)

    def map(self, spec: str, ins: Sequence[Value], body: str) -> Value:
        """A `generic` without reduction, whose result is indexed as one of its inputs is."""
        inputs, output = spec.split("->")
        shape = dict(zip(inputs.split(","), ins, strict=True))[output].shape
        return self.generic(spec, ins, [self.empty(shape)], body)

    def text(self, result: Value) -> str:
        arguments = ", ".join(f"{each.name}: {each.type}" for each in self.arguments)
        body = "".join(f"  {line}\n" for line in [*self._lines, f"return {typed([result])}"])
        return f"func.func @main({arguments}) -> {result.type} {{\n{body}}}\n"
