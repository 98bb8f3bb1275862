"""The payloads, and the handles to their ops, that the manual's Lua blocks may take for granted."""

import re
from dataclasses import dataclass


@dataclass
class Scene:
    model: str  # A file of examples/, or `@` and a function of scenes.mlir.
    before: str = ""
    after: str = ""
    flags: tuple[str, ...] = ()

    def relevance(self, code: str) -> int:
        """How many of the code's words the scene also has."""
        words = set(re.findall(r"\w+", f"{self.model} {self.before}"))
        return len(words & set(re.findall(r"\w+", code)) - {"local", "func", "find", "linalg"})


LAYER = """
local fill, matmul = func:find("linalg.fill"), func:find("linalg.matmul")
local relu, op, ops = func:find("linalg.generic"), matmul, matmul
"""
ROWS = LAYER + "local rows = matmul:tile({ m = 6 })\n"
PANELS = LAYER + "local columns, depth = matmul:tile({ n = 8 }), matmul:tile({ k = 2 })\n"
BLOCKS = f"""{LAYER}
matmul:tile({{ m = 32, n = 32 }}, {{ parallel = true }}):map("blocks")
local depth = matmul:tile({{ k = 16 }})
"""
SOFTMAX = """
local softmax = func:find("linalg.softmax")
softmax:decompose()
local maximum, sum = table.unpack(func:find(kiln.match.reduction()))
local divide = sum:consumers()
"""
ATTENTION = """
func:find("linalg.softmax"):decompose()
local scores, output = table.unpack(func:find("linalg.matmul"))
local op = func:find(kiln.match.attention())
scores = func:find("linalg.generic")[1] + scores
"""
BUILDING = """
func:find("linalg.add"):rewrite(function(op, b)
  local x, y = table.unpack(op:inputs())
  local zeros = b:constant(0, "tensor<8xf32>")
"""
IN_BODY = BUILDING + "return b:generic({ x, y }, op:inits(), nil, function(args)"
CLONING = """
func:find("arith.addf"):rewrite(function(op, b) -- For clone.
  local x, y = table.unpack(op:operands())
"""
GPU = ("--target=cuda-sim",)

SCENES = [
    Scene("matmul.mlir", LAYER),
    Scene("matmul.mlir", LAYER + "local _, why = kiln.try(kiln.refuse, 'too large')"),
    Scene("matmul.mlir", ROWS),
    Scene("matmul.mlir", LAYER + "local rows = matmul:tile({ m = 4, n = 8 })"),
    Scene("matmul.mlir", LAYER + "local rows, tile = relu:tile({ 4 }, { parallel = true }), relu"),
    Scene("matmul.mlir", LAYER + "local op = relu op:tile({ 4, 16 })"),
    Scene("matmul.mlir", PANELS + "local levels = { rows = columns, panel = columns }"),
    Scene("matmul.mlir", PANELS + "local copy = matmul:pack_operand(2, { at = depth })"),
    Scene("matmul.mlir", ROWS + "local copy = matmul:pack_operand(2, { at = rows })"),
    Scene("matmul.mlir", BLOCKS, flags=GPU),
    Scene("row_mean.mlir", 'local sum = func:find("linalg.generic")[1] local op = sum'),
    Scene("row_mean.mlir", 'local sum = func:find("linalg.generic")[1]', flags=GPU),
    Scene("softmax.mlir", 'local softmax = func:find("linalg.softmax")'),
    Scene("softmax.mlir", SOFTMAX + "local op = divide"),
    Scene("attention.mlir"),
    Scene("attention.mlir", ATTENTION + "-- For reduce_online and dependent_sum."),
    Scene("convolution.mlir", "local conv = func:find(kiln.match.convolution())"),
    Scene("cube.mlir", 'local op = func:find("linalg.generic") -- For gelu.'),
    Scene("sum.mlir", 'local sum = func:find("linalg.reduce")'),
    Scene("@bytes", LAYER + "-- For use_dot_product and convert_inputs."),
    Scene("@halves", LAYER + "-- For mma.", flags=GPU),
    Scene("@any_rows", LAYER + "-- For specialize."),
    Scene("@siblings", 'local sum, maximum = table.unpack(func:find("linalg.reduce"))'),
    Scene("@add", 'local add = func:find("linalg.add")'),
    Scene("@add_matrices", BUILDING, "end)"),
    Scene("@add_matrices", IN_BODY, "end) end)"),
    Scene("row_mean.mlir", CLONING, "end)"),
    Scene("@quantized", "-- For quantized_product and use_dot_product."),
    Scene("@argmax", 'local argmax = func:find("linalg.generic")'),
    Scene("@either", 'local op = func:find("linalg.reduce") -- For declare_combiner.'),
    Scene("@layer_norm", 'local op = func:find("linalg.generic")[3] -- With an rsqrt.'),
    Scene("@lookup", "-- A gather, a matmul and a softmax."),
]
