"""Each kernel as linalg text, and as the NumPy function that defines its result.

A kernel's name is its kind and its sizes, such as `matmul:64x32x16`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from harness.failure import Failure
from payloads.linalg import Function, Value

Array: TypeAlias = NDArray[Any]

MINUS_INFINITY = "0xFF800000"
ADD, MAXIMUM = "%r = arith.addf %a, %b : f32", "%r = arith.maximumf %a, %b : f32"
MULTIPLY_ADD = "%p = arith.mulf %a, %b : f32; %r = arith.addf %c, %p : f32"
EPSILON = 1e-5


@dataclass(frozen=True)
class Kernel:
    function: Function
    result: Value
    reference: Callable[..., Any]  # Of the inputs in float64.
    flops: int = 0  # 0 if memory is what binds it.

    @property
    def text(self) -> str:
        return self.function.text(self.result)

    def inputs(self) -> list[Array]:
        """Seeded random values, as kiln reads them from a NumPy file."""
        random = np.random.default_rng(0)
        return [
            stored(random.standard_normal(shape, np.float32), argument.element)
            for shape, argument in zip(self.function.shapes, self.function.arguments, strict=True)
        ]

    def expected(self, inputs: list[Array]) -> Array:
        """In float64, or in integers if the result is."""
        result = np.asarray(self.reference(*map(widened, inputs)))
        return result.astype(np.int64 if self.result.element.startswith("i") else np.float64)


def stored(normal: Array, element: str) -> Array:
    if element == "i1":
        return normal > 0
    if element == "i8":
        return np.clip(48 * normal, -128, 127).astype(np.int8)
    if element == "bf16":  # NumPy has only its bits.
        return (normal.view(np.uint32) >> 16).astype(np.uint16)
    return normal.astype({"f16": np.float16, "f32": np.float32}[element], copy=False)


def widened(x: Array) -> Array:
    if x.dtype == np.uint16:
        x = (x.astype(np.uint32) << 16).view(np.float32)
    return x.astype(np.float64)


Generator = Callable[..., Kernel]
KINDS: dict[str, Generator] = {}


def kind(generator: Generator) -> Generator:
    KINDS[generator.__name__] = generator
    return generator


def split_name(name: str) -> tuple[str, list[int]]:
    kind_, _, sizes = name.partition(":")
    if kind_ not in KINDS:
        raise Failure(f"'{name}' is no kernel; the kinds are {', '.join(KINDS)}")
    code = KINDS[kind_].__code__
    wanted = code.co_varnames[1 : code.co_argcount]
    given = sizes.split("x")
    if len(given) != len(wanted) or not all(size.isdigit() and int(size) for size in given):
        raise Failure(f"'{name}' needs positive sizes: {kind_}:{'x'.join(map(str.upper, wanted))}")
    return kind_, [int(size) for size in given]


def build(name: str, dynamic: bool = False) -> Kernel:
    kind_, sizes = split_name(name)
    return KINDS[kind_](Function(dynamic), *sizes)


# Reductions


@kind
def row_sum(f: Function, m: int, n: int) -> Kernel:
    x = f.argument(m, n)
    return Kernel(f, f.generic("ij->i", [x], [f.fill(x.shape[:1])], ADD), lambda x: x.sum(1))


@kind
def row_mean(f: Function, m: int, n: int) -> Kernel:
    """A sum whose zeros have a second user, the elementwise op after it."""
    x, bias = f.argument(m, n), f.argument(m)
    zeros, count = f.fill(x.shape[:1]), f.as_float(x.shape[1])
    subtract = "%n = arith.negf %a : f32; %r = arith.addf %b, %n : f32"
    total = f.generic("ij->i", [x], [zeros], subtract)
    mean = f"""%s = arith.addf %a, %b : f32; %q = arith.divf %s, {count} : f32;
        %r = arith.addf %c, %q : f32"""
    result = f.map("i,i,i->i", [total, bias, zeros], mean)
    return Kernel(f, result, lambda x, bias: (bias - x.sum(1)) / n)


@kind
def column_sum(f: Function, m: int, n: int) -> Kernel:
    """Adds to a bias the sums of the columns that a mask keeps."""
    x, bias, keep = f.argument(m, n), f.argument(n), f.argument(n, element="i1")
    zeros = f.fill(x.shape[1:])
    total = f.generic("ji->i", [x], [zeros], ADD)
    add_kept = """%s = arith.addf %d, %c : f32; %t = arith.select %b, %s, %d : f32;
        %r = arith.addf %a, %t : f32"""
    result = f.map("i,i,i,i->i", [bias, keep, total, zeros], add_kept)
    return Kernel(f, result, lambda x, bias, keep: bias + keep * x.sum(0))


@kind
def full_sum(f: Function, n: int) -> Kernel:
    return Kernel(f, f.generic("i->", [f.argument(n)], [f.fill(())], ADD), np.sum)


@kind
def row_max(f: Function, m: int, n: int) -> Kernel:
    x = f.argument(m, n)
    result = f.generic("ij->i", [x], [f.fill(x.shape[:1], MINUS_INFINITY)], MAXIMUM)
    return Kernel(f, result, lambda x: x.max(1))


def search(loop: int) -> str:
    """The body of an argmax: of the element, the greatest so far, and its place."""
    return f"""%trip = linalg.index {loop} : index; %here = arith.index_cast %trip : index to i32;
        %r0 = arith.maximumf %a, %b : f32; %wins = arith.cmpf ogt, %a, %b : f32;
        %r1 = arith.select %wins, %here, %c : i32"""


@kind
def argmax(f: Function, m: int, n: int) -> Kernel:
    x = f.argument(m, n)
    inits = [f.fill(x.shape[:1], MINUS_INFINITY), f.fill(x.shape[:1], "0", "i32")]
    return Kernel(f, f.generic("ij->i,i", [x], inits, search(1)), lambda x: x.argmax(1))


# Normalizations and elementwise work


def softmax_of(f: Function, x: Value) -> Value:
    each = "hij"[-len(x.shape) :]
    row = each[:-1]
    top = f.generic(f"{each}->{row}", [x], [f.fill(x.shape[:-1], MINUS_INFINITY)], MAXIMUM)
    shifted_exp = "%s = arith.subf %a, %b : f32; %r = math.exp %s : f32"
    powers = f.map(f"{each},{row}->{each}", [x, top], shifted_exp)
    total = f.generic(f"{each}->{row}", [powers], [f.fill(x.shape[:-1])], ADD)
    return f.map(f"{each},{row}->{each}", [powers, total], "%r = arith.divf %a, %b : f32")


def numpy_softmax(x: Array) -> Any:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


@kind
def softmax(f: Function, m: int, n: int) -> Kernel:
    return Kernel(f, softmax_of(f, f.argument(m, n)), numpy_softmax)


@kind
def layer_norm(f: Function, m: int, n: int) -> Kernel:
    x, scale, bias = f.argument(m, n), f.argument(n), f.argument(n)
    count, epsilon = f.as_float(x.shape[1]), f.constant(f"{EPSILON:.1e}")
    zeros = f.fill(x.shape[:1])
    total = f.generic("ij->i", [x], [zeros], ADD)
    centre = f"%m = arith.divf %b, {count} : f32; %r = arith.subf %a, %m : f32"
    centred = f.map("ij,i->ij", [x, total], centre)
    squares = f.generic("ij,ij->i", [centred, centred], [zeros], MULTIPLY_ADD)
    normalize = f"""%v = arith.divf %b, {count} : f32; %w = arith.addf %v, {epsilon} : f32;
        %s = math.rsqrt %w : f32; %x = arith.mulf %a, %s : f32;
        %y = arith.mulf %x, %c : f32; %r = arith.addf %y, %d : f32"""

    def reference(x: Array, scale: Array, bias: Array) -> Any:
        deviation = np.sqrt(x.var(1, keepdims=True) + EPSILON)
        return (x - x.mean(1, keepdims=True)) / deviation * scale + bias

    return Kernel(f, f.map("ij,i,j,j->ij", [centred, squares, scale, bias], normalize), reference)


@kind
def transpose_add(f: Function, m: int, n: int) -> Kernel:
    result = f.map("ji,ij->ij", [f.argument(n, m), f.argument(m, n)], ADD)
    return Kernel(f, result, lambda a, b: a.T + b)


# Contractions


@kind
def matvec(f: Function, m: int, k: int) -> Kernel:
    a, x = f.argument(m, k), f.argument(k)
    return Kernel(f, f.named("linalg.matvec", [a, x], f.fill(a.shape[:1])), np.matmul)


def product(f: Function, m: int, n: int, k: int, element: str) -> Kernel:
    a, b = f.argument(m, k, element=element), f.argument(k, n, element=element)
    shape = a.shape[0], b.shape[1]
    zeros = f.fill(shape, "0", "i32") if element == "i8" else f.fill(shape)
    return Kernel(f, f.named("linalg.matmul", [a, b], zeros), np.matmul, 2 * m * n * k)


@kind
def matmul(f: Function, m: int, n: int, k: int) -> Kernel:
    return product(f, m, n, k, "f32")


@kind
def matmul_i8(f: Function, m: int, n: int, k: int) -> Kernel:
    return product(f, m, n, k, "i8")


@kind
def matmul_bf16(f: Function, m: int, n: int, k: int) -> Kernel:
    return product(f, m, n, k, "bf16")


@kind
def matmul_f16(f: Function, m: int, n: int, k: int) -> Kernel:
    return product(f, m, n, k, "f16")


@kind
def batch_matmul(f: Function, b: int, m: int, n: int, k: int) -> Kernel:
    x, y = f.argument(b, m, k), f.argument(b, k, n)
    result = f.named("linalg.batch_matmul", [x, y], f.fill((*x.shape[:2], y.shape[2])))
    return Kernel(f, result, np.matmul, 2 * b * m * n * k)


@kind
def matmul_bias_relu(f: Function, m: int, n: int, k: int) -> Kernel:
    plain = product(f, m, n, k, "f32")
    relu = f"%x = arith.addf %a, %b : f32; %r = arith.maximumf %x, {f.constant('0.0')} : f32"
    result = f.map("ij,j->ij", [plain.result, f.argument(n)], relu)
    return Kernel(f, result, lambda a, b, bias: np.maximum(a @ b + bias, 0), plain.flops)


@kind
def linear_gelu(f: Function, m: int, n: int, k: int) -> Kernel:
    x, weights, bias = f.argument(m, k), f.argument(n, k), f.argument(n)
    half, one, root = f.constant("0.5"), f.constant("1.0"), f.constant("0.70710678")
    zeros = f.fill((x.shape[0], weights.shape[0]))
    dots = f.generic("ik,jk->ij", [x, weights], [zeros], MULTIPLY_ADD)
    gelu = f"""%x = arith.addf %a, %b : f32; %s = arith.mulf %x, {root} : f32;
        %e = math.erf %s : f32; %p = arith.addf %e, {one} : f32;
        %h = arith.mulf %x, {half} : f32; %r = arith.mulf %h, %p : f32"""

    def reference(x: Array, weights: Array, bias: Array) -> Any:
        y = x @ weights.T + bias
        return y / 2 * (1 + np.vectorize(math.erf)(y / math.sqrt(2)))

    return Kernel(f, f.map("ij,j->ij", [dots, bias], gelu), reference, 2 * m * n * k)


@kind
def cross_attention(f: Function, heads: int, queries: int, keys: int, width: int) -> Kernel:
    q, k, v = (f.argument(heads, rows, width) for rows in (queries, keys, keys))
    scale = f.constant(f"{width**-0.5:.9e}")
    dots = f.generic("hik,hjk->hij", [q, k], [f.fill((*q.shape[:2], k.shape[1]))], MULTIPLY_ADD)
    weights = softmax_of(f, f.map("hij->hij", [dots], f"%r = arith.mulf %a, {scale} : f32"))
    return Kernel(
        f,
        f.named("linalg.batch_matmul", [weights, v], f.fill((*q.shape[:2], v.shape[2]))),
        lambda q, k, v: numpy_softmax(q @ k.swapaxes(1, 2) * width**-0.5) @ v,
        4 * heads * queries * keys * width,
    )


@kind
def attention(f: Function, heads: int, length: int, width: int) -> Kernel:
    return cross_attention(f, heads, length, length, width)


@kind
def conv_relu(f: Function, side: int, channels: int, filters: int) -> Kernel:
    """A 3x3 convolution of one NHWC image. `side` is the result's."""
    image, taps = f.argument(1, side + 2, side + 2, channels), f.argument(3, 3, channels, filters)
    batch, height, width, _ = image.shape
    zeros = f.fill((batch, f.minus(height, 2), f.minus(width, 2), taps.shape[3]))
    sums = f.named("linalg.conv_2d_nhwc_hwcf", [image, taps], zeros)
    result = f.map("nijk->nijk", [sums], f"%r = arith.maximumf %a, {f.constant('0.0')} : f32")

    def reference(image: Array, taps: Array) -> Any:
        parts = (image[:, i : i + side, j : j + side] @ taps[i, j] for i, j in np.ndindex(3, 3))
        return np.maximum(sum(parts), 0)

    return Kernel(f, result, reference, 2 * side * side * 9 * channels * filters)
