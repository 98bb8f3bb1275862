-- Draws a whole program, and two or three calls of it: either tens of small ops with control flow
-- among them, or a few that are large enough for the default strategies to tile, pack and share out.
local Calls = require "calls"
local control = require "control"
local dependent = require "dependent"
local draw = require "draw"
local layout = require "layout"
local structured = require "structured"
local chance, one_of = draw.chance, draw.one_of

local function argument(p) p:argument(p:shape(one_of(1, 2, 2, 2, 2, 3)), p.element) end

local function product_with_epilogue(p)
  one_of(structured.matrix_product, structured.matrix_product, structured.half_product)(p)
  for _ = 1, math.random(0, 2) do
    one_of(control.combine, structured.pointwise, structured.elementwise, structured.transpose)(p)
  end
end

local function chain_on_rows(p)
  p:argument(p:shape(one_of(2, 2, 2, 3)), "f32")
  one_of(structured.softmax, dependent.softmax, dependent.layer_norm, dependent.layer_norm)(p)
  if chance(0.4) then one_of(control.combine, structured.pointwise, structured.reduction)(p) end
end

---Its tensors fit only if none of its four extents is long, and it is one pass only if none is short.
local function attention(p)
  p.preferred = { 32, 48, 64, 64, 100, 128, 130, 200, 256, 257, 384 }
  dependent.attention(p)
  p.preferred = nil
end

local function ops(large)
  local function either(if_small, if_large) return large and if_large or if_small end
  return {
    { argument, weight = 2 },
    { structured.elementwise, weight = either(20, 14) },
    { structured.pointwise, weight = 6 },
    { structured.reduction, weight = either(10, 12) },
    { structured.siblings, weight = 1 },
    { structured.search, weight = 1 },
    { structured.contraction, weight = either(8, 10) },
    { product_with_epilogue, weight = either(3, 45) },
    { structured.narrow_product, weight = either(1, 5) },
    { structured.window, weight = either(2, 6) },
    { structured.sliding_sum, weight = 1 },
    { structured.transpose, weight = either(4, 8) },
    { structured.broadcast, weight = 3 },
    { structured.softmax, weight = either(1, 3) },
    { structured.fill_with_element, weight = 1 },
    { dependent.softmax, weight = either(1, 5) },
    { dependent.variance, weight = either(1, 2) },
    { dependent.layer_norm, weight = either(1, 6) },
    { dependent.attention, weight = either(1, 4) },
    { attention, weight = either(0, 16) },
    { chain_on_rows, weight = either(1, 24) },
    { control.update, weight = either(12, 6) },
    { control.wrap, weight = 6 },
    { control.layer, weight = either(4, 1) },
    { layout.constant, weight = either(3, 0) },
    { layout.pad, weight = 3 },
    { layout.extract_slice, weight = 4 },
    { layout.insert_slice, weight = 4 },
    { layout.cast, weight = 2 },
    { layout.collapse_shape, weight = 3 },
    { layout.expand_shape, weight = 3 },
    { layout.concat, weight = 3 },
    { layout.pack, weight = 1 },
  }
end

---Adds about `count` ops. Each kind gets some tries, or those that easily stand would crowd it out.
local function fill(calls, large, count, depth)
  local kinds = ops(large)
  while count > 0 do
    if depth < 2 and chance((large and 0.08 or 0.25) / (1 + depth)) then
      local inner = math.random(0, math.min(count, 4))
      local function body(inside) fill(inside, large, math.random(inner // 2, inner), depth + 1) end
      if control.region(calls, body) or control.region(calls, body) then
        count = count - inner - 2
      end
    else
      local add = draw.weighted(kinds)[1]
      for _ = 1, 10 do
        if calls:try(add) then break end
      end
      count = count - 1
    end
  end
end

---@param seed integer
---@param exact boolean # Whether it will be compiled with `--exact`.
---@param large boolean
---@param for_gpu boolean
---@return string text, { inputs: string[], errors: number[] }[] calls
return function(seed, exact, large, for_gpu)
  math.randomseed(seed)
  local calls = Calls.new(exact, large, for_gpu)
  repeat
  until calls:try(argument)
  local results
  repeat
    fill(calls, large, large and math.random(2, 5) or math.random(10, 40), 0)
    local tensors = calls.each[1].tensors
    results = draw.filter(
      draw.range(#tensors),
      function(i) return not tensors[i].is_argument and (not tensors[i].used or chance(0.08)) end
    )
  until #results > 0
  if chance(0.3) then table.insert(results, draw.pick(results)) end
  if chance(0.2) then table.insert(results, math.random(#calls.each[1].tensors)) end
  return calls:finish(results)
end
