-- Products of narrow numbers. Each becomes one whose inputs are as wide as its accumulators: words
-- for a dot-product instruction where the target has one, and otherwise converted elements. It is
-- then blocked and packed like any other, and the packing copies make those inputs on the way.
local kiln = require "kiln"
local shapes = require "kiln.shapes"

local M = {}

---How often an input's elements must be used to pay for a pass over it.
local FEWEST_USES = 4

local match = kiln.match
local product = match.contraction() | match.quantized_product()
local extension = match.elementwise()
  & match.body(match.any("arith.extsi", "arith.extui", "arith.extf"))
local difference = match.elementwise() & match.body("arith.subi")

---Whether an op only widens a tensor, perhaps with a zero point or in another layout.
---@param op kiln.Handle
---@return boolean
local function widens(op)
  if op:is(extension) then return true end
  local source = op:is(difference | match.copy()) and op:producer(1)
  return source and #source == 1 and source:is(extension) or false
end

---Makes contractions read narrow numbers where the program widens them first.
---@param func kiln.Handle
function M.read_narrow(func)
  for _, op in ipairs(func:find(match.contraction())) do
    local left, right = op:producer(1), op:producer(2)
    if #left == 1 and widens(left) or #right == 1 and widens(right) then
      kiln.try(function()
        op:fuse_elementwise({ only = widens })
        if not op:is(product) then kiln.refuse("it would no longer be a product", op) end
      end)
    end
  end
end

---@param op kiln.Handle
---@return boolean
local function reuses_inputs(op)
  local maps = op:maps()
  for i = 1, 2 do
    local uses = 1.0
    for _, loop in ipairs(op:loops()) do
      if not maps[i].uses[loop.name] then uses = uses * shapes.extent(loop) end
    end
    if uses < FEWEST_USES then return false end
  end
  return true
end

---Intel's CPUs have the bf16 instruction, but multiply faster in f32.
---@param op kiln.Handle
---@param target? kiln.Target
---@return boolean
local function prefers_words(op, target)
  local is_slow = target and (target.cpu:find("rapids$") or target.cpu == "cooperlake")
  return not (is_slow and op:inputs()[1]:type().float)
end

---@param op kiln.Handle
---@return kiln.Handle makers
local function use_words(op)
  local makers, others = op:use_dot_product()
  for _, pad in ipairs(others:filter("tensor.pad")) do
    pad:decompose()
  end
  return makers
end

---Gives a product inputs of its accumulator's width. Call it before choosing any size.
---@param op kiln.Handle
---@param target? kiln.Target
---@return table<integer, kiln.Handle> # By input: the op that makes it, if it is new.
function M.prepare(op, target)
  local operands = op:operands()
  local narrowest = math.min(operands[1]:type().bytes, operands[2]:type().bytes)
  if narrowest >= operands[#operands]:type().bytes or not reuses_inputs(op) then return {} end
  local ok, makers = false, nil
  if prefers_words(op, target) then ok, makers = kiln.try(use_words, op) end
  if not ok then makers = op:convert_inputs() end
  ---@cast makers kiln.Handle
  local by_input = {}
  for i = 1, 2 do
    local maker = op:producer(i)
    if #maker == 1 and makers:contains(maker) then by_input[i] = maker end
  end
  return by_input
end

---Moves the op that makes an input next to the copy that packs it, so that it is never stored
---unpacked. If that is refused, the op keeps a loop of its own.
---@param maker kiln.Handle # From `prepare`.
---@param copy kiln.Handle
---@param merges? boolean # Whether the two become one op, which suits no transposing copy.
function M.make_while_packing(maker, copy, merges)
  kiln.try(function()
    local tile = maker:fuse_into(copy:parent())
    if tile ~= copy:producer(1) then kiln.refuse("it would repeat its work", maker) end
    if merges then copy:fuse_elementwise({ only = function(it) return it == tile end }) end
  end)
end

return M
