-- Draws a payload: a DAG of one to five ops, or a chain of dependent reductions, on
-- small tensors, with its inputs and tolerances.
local Program = require "program"
local dependent = require "dependent"
local draw = require "draw"
local layout = require "layout"
local structured = require "structured"

local OPS = {
  { structured.elementwise, weight = 30 },
  { structured.reduction, weight = 20 },
  { structured.contraction, weight = 12 },
  { structured.window, weight = 10 },
  { structured.sliding_sum, weight = 5 },
  { structured.fill_with_element, weight = 1 },
  { layout.constant, weight = 3 },
  { structured.pointwise, weight = 4 },
  { structured.transpose, weight = 3 },
  { structured.broadcast, weight = 2 },
  { structured.softmax, weight = 3 },
  { layout.pad, weight = 6 },
  { layout.extract_slice, weight = 4 },
  { layout.insert_slice, weight = 2 },
  { layout.cast, weight = 1 },
  { layout.collapse_shape, weight = 3 },
  { layout.expand_shape, weight = 3 },
  { layout.concat, weight = 2 },
  { layout.pack, weight = 3 },
}
local MOST_ERROR = 0.01

---Mostly any ops; now and then a chain that chance would seldom give.
local function choose_ops(for_gpu)
  local kind, reshape = math.random(100), draw.one_of(layout.expand_shape, layout.collapse_shape)
  local last = draw.one_of(structured.elementwise, structured.pointwise, structured.reduction)
  if for_gpu and draw.chance(0.4) then
    return draw.one_of({ structured.half_product }, { structured.half_product, last })
  end
  if kind <= 9 then return { structured.contraction, reshape, structured.pointwise } end
  if kind <= 15 then return { structured.elementwise, reshape, last } end
  if kind <= 21 then
    local first = draw.one_of(structured.pointwise, structured.transpose, draw.weighted(OPS)[1])
    return { layout.constant, first, last }
  end
  if kind <= 33 then
    local chain = draw.one_of(dependent.softmax, dependent.softmax, dependent.variance)
    return draw.one_of({ chain }, { chain }, { structured.contraction, chain })
  end
  if kind > 94 then return { structured.search } end
  if kind > 87 then return draw.one_of({ structured.siblings }, { structured.siblings, last }) end
  if kind > 80 then
    return draw.one_of({ structured.narrow_product }, { structured.narrow_product, last })
  end
  local count = draw.one_of(1, 1, 2, 2, 2, 2, 3, 3, 4, 5)
  return draw.map(draw.range(count), function() return draw.weighted(OPS)[1] end)
end

---Nil if the draw is too large, or if its right answers are too far apart to tell a wrong one.
local function attempt(exact, large, for_gpu)
  local p = Program.new(exact, large)
  p:argument(p:shape(draw.one_of(1, 1, 2, 2, 2, 2, 2, 3, 3)), p.element)
  for _, add in ipairs(choose_ops(for_gpu)) do
    add(p)
    if p.unfit or Program.count(p.tensors[#p.tensors].shape) > 3 * p.room then return nil end
  end
  local results = draw.filter(
    p.tensors,
    function(tensor) return not tensor.is_argument and draw.chance(tensor.used and 0.12 or 0.96) end
  )
  if #results == 0 or not table.concat(p.lines):find("linalg.", 1, true) then return nil end
  if draw.chance(0.03) then table.insert(results, draw.pick(p.tensors)) end
  local errors = Program.errors(results)
  if math.max(table.unpack(errors)) > MOST_ERROR then return nil end
  return p:text(results), p.inputs, errors
end

---@param seed integer
---@param exact boolean # Whether it will be compiled with `--exact`.
---@param large boolean
---@param for_gpu boolean
---@return string text, { inputs: string[], errors: number[] }[] calls # Just one.
return function(seed, exact, large, for_gpu)
  math.randomseed(seed)
  while true do
    local text, inputs, errors = attempt(exact, large, for_gpu)
    if text then return text, { { inputs = inputs, errors = errors } } end
  end
end
