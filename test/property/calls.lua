-- One program, drawn for several calls at once. Each call has a `Program` of its own, with its own
-- sizes and error bounds. A step makes the same random choices in all of them, and stands only if it
-- writes the same text in each. So generators think of one size, and what they leave suits all.
local Program = require "program"
local draw = require "draw"
local chance, map, one_of, pick, range = draw.chance, draw.map, draw.one_of, draw.pick, draw.range

-- The extents that types state, and those that vary between calls. They have few in common, since a
-- step that takes one for the other does not stand.
local FIXED = { 1, 2, 2, 3, 3, 4, 4, 6, 8, 8, 12, 16 }
local VARYING = { 0, 0, 1, 5, 7, 9, 10, 11, 13, 17 }
local LARGE_FIXED = { 1, 3, 4, 8, 16, 24, 32, 48, 64, 64, 96, 100, 128, 130, 200, 256, 257, 384 }
local LONG = { 512, 520, 768, 1000, 1024, 2049, 4096, 4100, 20000, 65536, 70001 }
local LARGE_VARYING = { 0, 1, 5, 17, 33, 63, 65, 127, 192, 300, 513, 1030 }
local PERIOD = 1009 -- Of long data. A prime, so that no tile repeats another.

---A `Program` whose draws do not depend on its sizes. Its inputs are drawn last.
local Call = setmetatable({}, Program)
Call.__index = Call

function Call:extent()
  local varying, fixed = pick(self.variables), pick(self.large and LARGE_FIXED or FIXED)
  if self.large and chance(0.25) then fixed = pick(LONG) end
  if self.large and self.preferred then fixed = pick(self.preferred) end
  return chance(self.varying_share) and varying or fixed
end

function Call:hides(size) return chance(self.dynamic_share) or self.varies[size] or false end

function Call:datum(element)
  return Program.datum({ exact = self.exact, specials = self.has_special_data }, element)
end

function Call.input(_, shape, element, datum)
  return { Program.prefix(shape, element), Program.count(shape), datum }
end

---@return string # As `--input` takes it.
local function spell(input)
  if type(input) == "string" then return input end
  local prefix, count, datum = table.unpack(input)
  local data = map(range(math.min(count, PERIOD)), datum)
  local repeats = math.max(count - 1, 0) // PERIOD
  return prefix
    .. (table.concat(data, ",") .. ","):rep(repeats)
    .. table.concat(data, ",", 1, count - repeats * PERIOD)
end

---@return table # A copy that steps may change without changing this one.
function Call:copy()
  local copy = {}
  for key, value in pairs(self) do
    copy[key] = value
    if type(value) == "table" then
      copy[key] = {}
      for index, item in pairs(value) do
        copy[key][index] = item
      end
    end
  end
  return setmetatable(copy, Call)
end

---Forgets the tensors whose right values are too far apart to tell a wrong one.
---@param step { add: fun(p: table), seed: integer }
function Call:apply(step)
  math.randomseed(step.seed)
  step.add(self)
  local last = self.tensors[#self.tensors]
  self.tensors = draw.filter(self.tensors, function(tensor)
    if Program.count(tensor.shape) > self.room then self.unfit = true end
    return not Program.is_float(tensor.element) or tensor.error <= self.most_error
  end)
  if self.tensors[#self.tensors] ~= last then self.unfit = true end
end

function Call:written()
  local lists = { self.arguments, self.functions, self.lines }
  return table.concat(map(lists, function(list) return table.concat(list, "\n") end), "\n")
end

---The sizes of the inputs, and the values of those that are sizes.
function Call:needs()
  local function need(input) return type(input) == "string" and input or input[1] end
  return table.concat(map(self.inputs, need), " ")
end

local Calls = {}
Calls.__index = Calls

---@param exact boolean
---@param large boolean
---@param for_gpu boolean # The simulator is slow, so large is less large.
function Calls.new(exact, large, for_gpu)
  local first = setmetatable(Program.new(exact, large), Call)
  first.room = not large and 1200 or for_gpu and 17000 or 270000
  first.longest, first.most_error = math.maxinteger, large and 0.05 or 0.01
  first.specials = first.specials and not large
  first.has_special_data, first.functions = first.specials, {}
  first.dynamic_share, first.varying_share = one_of(0, 0, 0, 0, 0.1, 1), one_of(0, 0.3, 0.6)
  if large and chance(0.6) then first.element = "f32" end
  local calls = map(range(first.varying_share > 0 and 3 or 2), function(number)
    local p, sizes = first:copy(), draw.shuffled(large and LARGE_VARYING or VARYING)
    p.number, p.variables, p.varies = number, { sizes[1], sizes[2] }, {}
    p.varies[sizes[1]], p.varies[sizes[2]] = first.varying_share > 0, first.varying_share > 0
    return p
  end)
  return setmetatable({ each = calls, steps = {} }, Calls)
end

local function note_varying_sizes(calls)
  for i, tensor in ipairs(calls[1].tensors) do
    for dimension in ipairs(tensor.shape) do
      local sizes = map(calls, function(p) return p.tensors[i].shape[dimension] end)
      local differ = math.min(table.unpack(sizes)) < math.max(table.unpack(sizes))
      for number, p in ipairs(differ and calls or {}) do
        p.varies[sizes[number]] = true
      end
    end
  end
end

---Applies `add` to every call, or to none.
---@return boolean # Whether it stands. If so, it is the last of `steps`.
function Calls:try(add)
  local step, later = { add = add, seed = math.random(0) }, math.random(0)
  local calls, stands = {}, true
  for number, before in ipairs(self.each) do
    local p = before:copy()
    calls[number] = p
    p:apply(step)
    stands = not p.unfit and #p.tensors == #calls[1].tensors and p:written() == calls[1]:written()
    if not stands then break end
  end
  math.randomseed(later)
  if not stands then return false end
  note_varying_sizes(calls)
  step.varies = map(calls, function(p) return p.varies end)
  self.each = calls
  table.insert(self.steps, step)
  return true
end

---@return table # Calls that go on from here, and leave these as they are.
function Calls:branch() return setmetatable({ each = self.each, steps = {} }, Calls) end

---@param results integer[] # Positions in `tensors`.
---@return string text, { inputs: string[], errors: number[] }[] calls
function Calls:finish(results)
  local function returned(p)
    return map(results, function(i) return p.tensors[i] end)
  end
  local first = self.each[1]
  return table.concat(first.functions) .. first:text(returned(first)),
    map(
      self.each,
      function(p) return { inputs = map(p.inputs, spell), errors = Program.errors(returned(p)) } end
    )
end

return Calls
