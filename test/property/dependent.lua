-- Random reductions that need an earlier one along the same axis: softmaxes, with or without a
-- contraction after them, variances and norms.
-- Each function adds a whole chain of ops to a program.
local Program = require "program"
local draw = require "draw"
local layout = require "layout"
local scalars = require "scalars"
local structured = require "structured"
local chance, map, one_of, range = draw.chance, draw.map, draw.one_of, draw.range

local M = {}

-- With larger inputs, whether an exponential underflows would depend on the order.
local LARGEST_INPUT = 20

local function loop_name(loop) return "d" .. loop - 1 end

---The loops that all ops of a chain have. An operand is `{ tensor, indices }`.
local Chain = {}
Chain.__index = Chain

---Nil if no tensor suits.
---@param scores? table # What it starts from, along the last loop; by default any tensor and loops.
function Chain.new(p, scores)
  local source = scores or p:source(function(tensor)
    return #tensor.shape > 0 and Program.is_float(tensor.element) and tensor.bound <= LARGEST_INPUT
  end)
  if not source then return nil end
  local loops = range(#source.shape)
  local reduced = (scores or p.large and chance(0.6)) and { #loops } or draw.some(loops, 0.1)
  local chain = { p = p, extents = {}, count = 1, reduces = {}, all = map(loops, loop_name) }
  for loop, name in ipairs(chain.all) do
    chain.extents[name] = source.shape[loop]
  end
  for _, loop in ipairs(reduced) do
    chain.reduces[loop_name(loop)], chain.count = true, chain.count * source.shape[loop]
  end
  chain.rows = draw.filter(chain.all, function(name) return not chain.reduces[name] end)
  chain.element = source.element == "f64" and "f64" or chance(0.95) and "f32" or source.element
  chain.input = { source, chain.all }
  return setmetatable(chain, Chain)
end

function Chain:shape(indices)
  return map(indices, function(name) return self.extents[name] end)
end

function Chain:apply(iterators, inputs, init, indices, body)
  structured.generic(self.p, iterators, inputs, { { init, indices } }, function(ins, outs)
    local wide = map(
      ins,
      function(x) return x.element == "i1" and x or scalars.convert(self.p, x, self.element) end
    )
    table.insert(wide, outs[1])
    return { body(table.unpack(wide)) }
  end)
  local result = self.p.tensors[#self.p.tensors]
  result.used = true
  return { result, indices }
end

---An elementwise op over `loops`, which now and then transposes.
function Chain:map(loops, inputs, body)
  local own = {}
  for i, name in ipairs(loops) do
    own[name] = loop_name(i)
  end
  local function renamed(indices)
    return map(indices, function(name) return own[name] end)
  end
  local order = chance(0.8) and loops or draw.shuffled(loops)
  local result = self:apply(
    map(loops, function() return "parallel" end),
    map(inputs, function(input) return { input[1], renamed(input[2]) } end),
    self.p:empty(self:shape(order), self.element),
    renamed(order),
    body
  )
  return { result[1], order }
end

---`body` takes the elements and returns what to combine. `column` is one more parallel loop.
function Chain:reduce(combiner, start, inputs, body, column)
  local p, kept = self.p, table.move(self.rows, 1, #self.rows, 1, {})
  local iterators =
    map(self.all, function(name) return self.reduces[name] and "reduction" or "parallel" end)
  if column then kept[#kept + 1], iterators[#iterators + 1] = column, "parallel" end
  kept = chance(0.7) and kept or draw.shuffled(kept)
  local init = structured.filled(p, self:shape(kept), scalars.constant(p, self.element, start))
  return self:apply(iterators, inputs, init, kept, function(...)
    local x, total = body(...), select(-1, ...)
    local facts = combiner == "addf" and scalars.sum(p, self.element, total, x, self.count) or x
    return scalars.binary(p, combiner, total, x, facts)
  end)
end

---`operand` itself, or broadcast to all loops, or behind a reshape and its inverse.
function Chain:spread(operand)
  if chance(0.3) then return self:map(self.all, { operand }, function(x) return x end) end
  if #operand[2] > 1 and chance(0.25) then
    return { layout.reshape_and_back(self.p, operand[1]), operand[2] }
  end
  return operand
end

local function same(x) return x end

local function mostly_zero() return chance(0.85) and 0 or math.random(3) end

local function masked(c)
  local p, along = c.p, draw.some(c.all, 0.7)
  local mask = { p:argument(c:shape(along), "i1"), along }
  return c:map(c.all, { mask, c.input }, function(keeps, x)
    return scalars.select(p, keeps, x, scalars.constant(p, c.element, -math.huge))
  end)
end

---Zero in the place of a maximum that is not finite.
local function guarded(c, maximum)
  local p = c.p
  return c:map(c.rows, { maximum }, function(m)
    local size = scalars.scalar(p:op("math.absf %s : %s", m.name, m.element), m.element)
    local predicate, zero = one_of("one", "oeq"), scalars.constant(p, m.element, 0)
    local test = scalars.compare(p, size, scalars.constant(p, m.element, math.huge), predicate)
    if predicate == "one" then return scalars.select(p, test, m, zero) end
    return scalars.select(p, test, zero, m)
  end)
end

---The facts of a number of at most 1 that has been rescaled for each element of its row.
local function fraction(c, x)
  local roundings = 8 * c.count + 12 + 4 * x.bound
  return scalars.rounded(c.p, c.element, { bound = 1, error = 4 * x.error }, roundings, true)
end

---A quotient by a sum of exponentials, which is at least 1.
local function divided(c, x, sum)
  local facts = { bound = x.bound, error = x.error + x.bound * sum.error }
  facts = scalars.rounded(c.p, c.element, facts, 2, true)
  if chance(0.7) then return scalars.binary(c.p, "divf", x, sum, facts) end
  local inverse = scalars.binary(c.p, "divf", scalars.constant(c.p, c.element, 1), sum)
  return scalars.binary(c.p, "mulf", x, inverse, facts)
end

local function contracted(c, weights)
  local p, column = c.p, loop_name(#c.all + 1)
  c.extents[column] = p:extent()
  local along = draw.filter(c.all, function(name)
    if c.queries then return name ~= c.queries end
    return c.reduces[name] or chance(0.4)
  end)
  table.insert(along, c.queries and chance(0.8) and #along + 1 or math.random(#along + 1), column)
  local values = { p:argument(c:shape(along), c.element), along }
  return c:reduce("addf", mostly_zero(), { weights, values }, function(weight, value)
    -- No weight is almost zero: it is zero, or its input is in range.
    local facts = { bound = value.bound, error = value.bound * weight.error }
    return scalars.binary(p, "mulf", weight, value, facts)
  end, column)
end

local function softmax(c, form)
  local p = c.p
  local x = chance(0.5) and masked(c) or c.input
  local maximum = c:reduce(one_of("maximumf", "maxnumf"), -math.huge, { x }, same)
  local shift = c:spread(chance(0.2) and guarded(c, maximum) or maximum)
  local exponentials = c:map(c.all, { x, shift }, function(a, m)
    local name = p:op("math.exp %s : %s", scalars.binary(p, "subf", a, m).name, c.element)
    return scalars.scalar(name, c.element, fraction(c, a))
  end)
  local sum = c:reduce("addf", form == "sum" and mostly_zero() or 0, { exponentials }, same)
  local function divide(a, b) return divided(c, a, b) end
  local last = sum
  if form == "after" then
    local total = contracted(c, c:spread(exponentials))
    last = c:map(total[2], { total, sum }, divide)
  elseif form ~= "sum" then
    last = c:map(c.all, { exponentials, c:spread(sum) }, divide)
    if form == "before" then last = contracted(c, c:spread(last)) end
  end
  last[1].used = false
  if form == "sum" then return end
  -- The error of an exponential is relative, and the weights of a row add up to 1.
  last[1].bound = form == "softmax" and 1 or 6
  last[1].error = math.min(last[1].error, 3 * exponentials[1].error * last[1].bound)
end

function M.softmax(p)
  local c = Chain.new(p)
  if c then softmax(c, one_of("sum", "before", "before", "after", "softmax")) end
end

function M.attention(p)
  local shape, depth = p:shape(2), p:extent()
  if chance(0.5) then table.insert(shape, 1, math.random(3)) end
  local all, along = map(range(#shape), loop_name), loop_name(#shape + 1)
  local function operand(without)
    local loops = draw.filter(range(#shape), function(loop) return loop ~= without end)
    local sizes, indices = map(loops, function(loop) return shape[loop] end), map(loops, loop_name)
    local place = #loops + one_of(1, 1, 1, 0)
    table.insert(sizes, place, depth)
    table.insert(indices, place, along)
    return { p:argument(sizes, "f32"), indices }
  end
  local iterators = map(all, function() return "parallel" end)
  table.insert(iterators, "reduction")
  local init = structured.filled(p, shape, scalars.constant(p, "f32", 0))
  local inputs = { operand(#shape), operand(#shape - 1) }
  structured.generic(p, iterators, inputs, { { init, all } }, function(ins, outs)
    local q, k = ins[1], ins[2]
    local term = scalars.binary(p, "mulf", q, k, scalars.product(p, "f32", q, k))
    return { scalars.binary(p, "addf", outs[1], term, scalars.sum(p, "f32", outs[1], term, depth)) }
  end)
  local c = assert(Chain.new(p, p.tensors[#p.tensors]))
  c.input[1].used, c.queries = true, all[#all - 1]
  local scale = one_of(4, 16, 64, 256) -- Dividing by it is exact.
  c.input = c:map(c.all, { c.input }, function(x)
    local factor = scalars.scalar(p:op("arith.constant %.8f : f32", 1 / scale), "f32")
    return scalars.binary(p, "mulf", x, factor, { bound = x.bound / scale, error = x.error })
  end)
  if c.input[1].bound > LARGEST_INPUT then p.unfit = true end
  softmax(c, one_of("before", "after"))
end

---Returns the centred input, and the sum of its squares.
local function variance(c)
  local p, x = c.p, c.input
  local size = #c.rows == #c.all - 1 and p:hides(c.count) and p:index(c.count)
  local sum = c:reduce("addf", 0, { x }, same)
  local mean = c:map(c.rows, { sum }, function(total)
    local n = size and scalars.scalar(p:op("arith.index_cast %s : index to i64", size), "i64")
    n = n and scalars.scalar(p:op("arith.sitofp %s : i64 to %s", n.name, c.element), c.element)
    local facts = scalars.rounded(p, c.element, x[1], c.count + 4, true)
    facts.whole = false
    return scalars.binary(p, "divf", total, n or scalars.constant(p, c.element, c.count), facts)
  end)
  local centred = c:map(c.all, { x, c:spread(mean) }, function(a, m)
    return scalars.binary(p, "subf", a, m, scalars.sum(p, c.element, a, m, 1))
  end)
  local squares = c:reduce("addf", mostly_zero(), { c:spread(centred) }, function(d)
    local facts = { bound = d.bound ^ 2, error = 4 * d.bound * d.error }
    return scalars.binary(p, "mulf", d, d, facts)
  end)
  return centred, squares
end

function M.variance(p)
  local c = Chain.new(p)
  if c then select(2, variance(c))[1].used = false end
end

---Divides by the root of 1 more than the sum of squares. If each of the `n` centred values is
---off by `e`, that root is off by at most `e * sqrt(n)`, and no quotient is more than 1.
function M.layer_norm(p)
  local c = Chain.new(p)
  if not c then return end
  local centred, squares = variance(c)
  local divides = chance(0.5)
  local root = c:map(c.rows, { squares }, function(q)
    local sum = scalars.binary(p, "addf", q, scalars.constant(p, c.element, 1))
    local name = p:op("math.%s %s : %s", divides and "sqrt" or "rsqrt", sum.name, c.element)
    return scalars.scalar(name, c.element, { bound = q.bound + 1, error = math.huge })
  end)
  local last = c:map(c.all, { centred, c:spread(root) }, function(d, r)
    local facts = { bound = 1, error = 2 * d.error * (1 + math.sqrt(c.count)) }
    facts = scalars.rounded(p, c.element, facts, c.count + 12, true)
    return scalars.binary(p, divides and "divf" or "mulf", d, r, facts)
  end)
  last[1].used = false
end

return M
