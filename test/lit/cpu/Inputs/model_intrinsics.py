"""Rewrites LLVM IR for an x86 CPU with dot products into IR that any x86-64 can run.

Each dot-product intrinsic becomes a function that does what Intel's manual says of the instruction.
Reads standard input, and fails if that has none of them.
"""

import re
import sys

DECLARATION = re.compile(r"^declare (<(\d+) x \w+>) @llvm\.x86\.([\w.]+)\((.*)\).*$", re.MULTILINE)
EXTENSIONS = {"vpdpbusd": ("zext", "sext"), "vpdpbssd": ("sext", "sext")}
EXTENSIONS |= {"vpdpbuud": ("zext", "zext"), "pmadd": ("sext", "sext"), "pmaddw": ("sext", "sext")}


def part(name, source, lanes, depth, position, element):
    """The number at one position of each word."""
    whole = f"<{lanes * depth} x {element}>"
    mask = ", ".join(f"i32 {lane * depth + position}" for lane in range(lanes))
    return f"{name} = shufflevector {whole} {source}, {whole} poison, <{lanes} x i32> <{mask}>"


def integers(lanes, width, extensions):
    """Sums wrap around. The forms on words have no accumulator."""
    words, depth = f"<{lanes} x i32>", 32 // width
    total = "%c" if width == 8 else "zeroinitializer"
    for i in range(depth):
        for x, extension in zip("ab", extensions, strict=True):
            yield part(f"%{x}{i}", f"%{x}", lanes, depth, i, f"i{width}")
            yield f"%wide_{x}{i} = {extension} <{lanes} x i{width}> %{x}{i} to {words}"
        yield f"%product{i} = mul {words} %wide_a{i}, %wide_b{i}"
        yield f"%sum{i} = add {words} {total}, %product{i}"
        total = f"%sum{i}"
    yield f"ret {words} {total}"


def flushed(name, source, lanes):
    """A subnormal becomes the zero of its sign."""
    words, floats = f"<{lanes} x i32>", f"<{lanes} x float>"
    yield f"{name}.bits = bitcast {floats} {source} to {words}"
    yield f"{name}.exponent = and {words} {name}.bits, splat (i32 {0x7F800000})"
    yield f"{name}.sign = and {words} {name}.bits, splat (i32 {-(2**31)})"
    yield f"{name}.tiny = icmp eq {words} {name}.exponent, zeroinitializer"
    choices = f"{words} {name}.sign, {words} {name}.bits"
    yield f"{name}.kept = select <{lanes} x i1> {name}.tiny, {choices}"
    yield f"{name} = bitcast {words} {name}.kept to {floats}"


def bfloats(lanes):
    """Two FMAs, the upper halves first, each of which flushes its inputs and its result."""
    floats = f"<{lanes} x float>"
    yield from flushed("%sum2", "%c", lanes)
    for i in (1, 0):
        for x in "ab":
            yield part(f"%{x}{i}", f"%{x}", lanes, 2, i, "bfloat")
            yield f"%wide_{x}{i} = fpext <{lanes} x bfloat> %{x}{i} to {floats}"
            yield from flushed(f"%in_{x}{i}", f"%wide_{x}{i}", lanes)
        operands = f"{floats} %in_a{i}, {floats} %in_b{i}, {floats} %sum{i + 1}"
        yield f"%fma{i} = call {floats} @llvm.fma({operands})"
        yield from flushed(f"%sum{i}", f"%fma{i}", lanes)
    yield f"ret {floats} %sum0"


def define(declaration):
    result, lanes, name, parameters = declaration.groups()
    instruction, types = name.split(".")[1], parameters.split(", ")
    if instruction == "dpbf16ps":
        body = bfloats(int(lanes))
    else:
        body = integers(int(lanes), 8 if len(types) == 3 else 16, EXTENSIONS[instruction])
    named = ", ".join(f"{t} %{x}" for t, x in zip(types, "cab"[-len(types) :], strict=True))
    return "\n".join([f"define internal {result} @model.{name}({named}) {{", *body, "}"])


text, count = DECLARATION.subn(define, sys.stdin.read())
if not count:
    sys.exit("the code uses no dot product")
text = re.sub(r'"(target-features|tune-cpu|\w+(-legal)?-vector-width)"="[^"]*"', "", text)
print(text.replace("@llvm.x86.", "@model."))
