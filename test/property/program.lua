-- A function under construction: its text, its tensors and the data for its arguments.
-- A value is `{ name, element, bound, error, whole }`, and a tensor also has `shape`, its extents at
-- run time, and `dynamic`, those that its type hides. scalars.lua explains the last three fields.
local draw = require "draw"
local chance, map, one_of, pick = draw.chance, draw.map, draw.one_of, draw.pick

local Program = {}
Program.__index = Program

---@param exact boolean # Whether it will be compiled with `--exact`.
---@param large boolean # Whether some extents span several vectors.
function Program.new(exact, large)
  return setmetatable({
    exact = exact,
    large = large,
    room = large and 1500 or 160, -- The most elements of a shape that is drawn whole.
    longest = 70, -- Of the extents that a product adds to those of its left operand.
    element = one_of(
      "f32",
      "f32",
      "f32",
      "f32",
      "f32",
      "i32",
      "i32",
      "f64",
      "f16",
      "bf16",
      "i8",
      "i64"
    ),
    specials = chance(0.15), -- Whether the data has NaNs and infinities.
    has_empty_extents = chance(0.06),
    dynamic_share = one_of(0, 0, 0, 0.4, 0.4, 1),
    hidden = {}, -- By extent: whether types mostly hide it.
    lines = {},
    arguments = {},
    inputs = {},
    tensors = {}, -- Those whose elements are defined.
    empties = {},
    names = 0,
  }, Program)
end

function Program.is_float(element) return element:find("f", 1, true) ~= nil end

function Program.type(value)
  if not value.shape then return value.element end
  local extents = map(
    value.shape,
    function(size, i) return (value.dynamic[i] and "?" or size) .. "x" end
  )
  return "tensor<" .. table.concat(extents) .. value.element .. ">"
end

---@return string # `%a, %b : A, B`
function Program.typed(values)
  local names = map(values, function(value) return value.name end)
  return table.concat(names, ", ") .. " : " .. table.concat(map(values, Program.type), ", ")
end

function Program.count(shape)
  local count = 1
  for _, size in ipairs(shape) do
    count = count * size
  end
  return count
end

function Program:name()
  self.names = self.names + 1
  return "%v" .. self.names
end

function Program:line(format, ...) self.lines[#self.lines + 1] = format:format(...) end

---Writes an op with one result, and returns the result's name.
function Program:op(format, ...)
  local name = self:name()
  self:line("%s = " .. format, name, ...)
  return name
end

function Program:extent()
  if self.has_empty_extents and chance(0.25) then return 0 end
  if self.large and chance(0.5) then return one_of(15, 16, 17, 24, 32, 33, 64, 70) end
  return one_of(1, 2, 2, 3, 3, 4, 4, 4, 5, 6, 6, 7, 8, 8, 9, 12)
end

function Program:shape(rank)
  local shape = map(draw.range(rank), function() return self:extent() end)
  return Program.count(shape) <= self.room and shape or self:shape(rank)
end

function Program:any_element()
  if chance(0.8) then return self.element end
  return one_of("f32", "f32", "f64", "f16", "bf16", "i1", "i1", "i8", "i16", "i32", "i32", "i64")
end

function Program:hides(size)
  if self.hidden[size] == nil then self.hidden[size] = chance(self.dynamic_share) end
  return self.hidden[size] ~= (self.dynamic_share > 0 and chance(0.05))
end

---A tensor that has no name yet.
function Program:describe(shape, element)
  return {
    shape = shape,
    element = element,
    dynamic = map(shape, function(size) return self:hides(size) end),
  }
end

function Program:datum(element)
  if element == "i1" then return math.random(0, 1) end
  if not Program.is_float(element) then
    return chance(0.05) and one_of(-128, 127) or math.random(-4, 4)
  end
  if self.specials and chance(0.06) then return one_of("nan", "nan", "inf", "-inf") end
  -- Under `--exact` no rounding may change, and fractions show whether one did.
  return self.exact and chance(0.7) and math.random(-300, 300) / 100 or math.random(-3, 3)
end

function Program:bind(value, input)
  value.name, value.bound, value.error, value.whole = self:name(), 3, 0, not self.exact
  table.insert(self.arguments, value.name .. ": " .. Program.type(value))
  table.insert(self.inputs, input)
  return value
end

---@return string # What an input starts with, as in `2x3xf32=`.
function Program.prefix(shape, element)
  return table.concat(shape, "x") .. (#shape > 0 and "x" or "") .. element .. "="
end

function Program.input(_, shape, element, datum)
  local data = map(draw.range(Program.count(shape)), datum)
  return Program.prefix(shape, element) .. table.concat(data, ",")
end

function Program:scalar_argument(element)
  local input = self:input({}, element, function() return self:datum(element) end)
  return self:bind({ element = element }, input)
end

---@param datum (fun(): integer)? # Draws one element.
function Program:argument(shape, element, datum)
  local input = self:input(shape, element, datum or function() return self:datum(element) end)
  local value = self:bind(self:describe(shape, element), input)
  value.is_argument = true
  table.insert(self.tensors, value)
  return value
end

---An argument that holds no zero, so that dividing by it fails only in padding or a spare lane.
function Program:divisors(shape, element)
  local value = self:argument(shape, element, function() return one_of(-3, -1, 1, 2, 3) end)
  value.nonzero = true
  return value
end

---An `index` that is `n` at run time: an extent of some tensor, or an argument.
function Program:index(n)
  local sources = {}
  for _, tensor in ipairs(self.tensors) do
    for i, size in ipairs(tensor.shape) do
      if size == n and tensor.dynamic[i] then sources[#sources + 1] = { tensor, i - 1 } end
    end
  end
  local source = pick(sources)
  if not source then return self:bind({ element = "index" }, "i64=" .. n).name end
  local position = self:op("arith.constant %d : index", source[2])
  return self:op("tensor.dim %s, %s : %s", source[1].name, position, Program.type(source[1]))
end

---Numbers as a list of offsets or sizes, with values for those that `dynamic` marks.
function Program:mixed(numbers, dynamic)
  return table.concat(
    map(numbers, function(n, i) return dynamic[i] and self:index(n) or n end),
    ", "
  )
end

local function fitting(values, shape, element)
  local wanted = table.concat(shape, "x")
  return draw.filter(
    values,
    function(value)
      return (not element or value.element == element) and table.concat(value.shape, "x") == wanted
    end
  )
end

function Program:empty(shape, element, dynamic)
  local shared = not dynamic and chance(0.7) and pick(fitting(self.empties, shape, element))
  if shared then return shared end
  local value = self:describe(shape, element)
  value.dynamic = dynamic or value.dynamic
  local hidden = draw.filter(shape, function(_, i) return value.dynamic[i] end)
  local sizes = map(hidden, function(size) return self:index(size) end)
  value.name = self:op("tensor.empty(%s) : %s", table.concat(sizes, ", "), Program.type(value))
  table.insert(self.empties, value)
  return value
end

---Names a tensor that has the type of `like` and the elements that `facts` describes.
function Program:define(name, like, facts)
  local value = { name = name, shape = like.shape, dynamic = like.dynamic, element = like.element }
  value.bound, value.error, value.whole = facts.bound, facts.error, facts.whole
  table.insert(self.tensors, value)
  return value
end

---A tensor that exists, with the given probability if there is one.
---@param element string? # Any, if nil.
function Program:existing(shape, element, probability)
  local value = chance(probability) and pick(fitting(self.tensors, shape, element)) or nil
  if value then value.used = true end
  return value
end

function Program:tensor(shape, element)
  return self:existing(shape, element, 0.7) or self:argument(shape, element or self:any_element())
end

---What the next op starts from: mostly the latest tensor that `accepts` takes.
function Program:source(accepts)
  local candidates = draw.filter(self.tensors, accepts or function() return true end)
  local value = chance(0.75) and candidates[#candidates] or pick(candidates)
  if value then value.used = true end
  return value
end

---@return number[] # The absolute tolerance of each.
function Program.errors(tensors)
  return map(
    tensors,
    function(tensor) return Program.is_float(tensor.element) and tensor.error or 0 end
  )
end

function Program:text(results)
  local types = table.concat(map(results, Program.type), ", ")
  local head = ("func.func @main(%s) -> (%s) {\n  "):format(
    table.concat(self.arguments, ", "),
    types
  )
  return head
    .. table.concat(self.lines, "\n  ")
    .. "\n  return "
    .. Program.typed(results)
    .. "\n}\n"
end

return Program
