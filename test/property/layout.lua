-- Random ops that move elements without computing. Each function adds one op to a program, or
-- nothing if no tensor suits it.
local Program = require "program"
local draw = require "draw"
local scalars = require "scalars"
local chance, map, one_of, range = draw.chance, draw.map, draw.one_of, draw.range
local type_of, typed = Program.type, Program.typed

local M = {}

local function has_rank(tensor) return #tensor.shape > 0 end

local function copy(list) return table.move(list, 1, #list, 1, {}) end

local function from_zero(list)
  return table.concat(map(list, function(i) return i - 1 end), ", ")
end

---For each item of `list`, whether to spell it as a value.
local function some_dynamic(p, list)
  return map(list, function() return chance(p.dynamic_share * 0.4) end)
end

---A constant, which later ops may read or take as their init.
function M.constant(p)
  local like = p:source(function(tensor) return Program.count(tensor.shape) > 0 end)
  if not like or like.element == "i1" then return end
  local static = map(like.shape, function() return false end)
  local result = { shape = like.shape, element = like.element, dynamic = static }
  local splat, suffix = chance(0.4), Program.is_float(like.element) and ".0" or ""
  local function elements(dimension)
    if splat or dimension > #like.shape then return math.random(-3, 3) .. suffix end
    local rows = map(range(like.shape[dimension]), function() return elements(dimension + 1) end)
    return "[" .. table.concat(rows, ", ") .. "]"
  end
  local name = p:op("arith.constant dense<%s> : %s", elements(1), type_of(result))
  p:define(name, result, { bound = 3, error = 0, whole = true })
end

function M.pad(p)
  local source = p:source(has_rank)
  if not source then return end
  local function amounts()
    return map(source.shape, function() return one_of(0, 0, 1, 1, 2, 3) end)
  end
  local low, high, hides_low, hides_high =
    amounts(), amounts(), some_dynamic(p, source.shape), some_dynamic(p, source.shape)
  local result = {
    element = source.element,
    shape = map(source.shape, function(size, i) return low[i] + size + high[i] end),
    dynamic = map(
      source.dynamic,
      function(dynamic, i) return dynamic or hides_low[i] or hides_high[i] end
    ),
  }
  local value = chance(0.6) and scalars.constant(p, source.element, one_of(0, 0, 1, -2))
  local name = p:op(
    "tensor.pad %s low[%s] high[%s] {",
    source.name,
    p:mixed(low, hides_low),
    p:mixed(high, hides_high)
  )
  local indices = map(low, function() return scalars.scalar(p:name(), "index") end)
  p:line(
    "^bb0(%s):",
    table.concat(map(indices, function(index) return index.name .. ": index" end), ", ")
  )
  value = value
    or chance(0.7) and scalars.constant(p, source.element, 1)
    or scalars.convert(p, draw.pick(indices), source.element)
  p:line("tensor.yield %s", typed({ value }))
  p:line("} : %s to %s", type_of(source), type_of(result))
  p:define(name, result, scalars.either(source, value))
end

---The text of a random box in `whole`, and a description of what it holds.
local function box(p, whole)
  local offsets, sizes, strides = {}, {}, {}
  for i, size in ipairs(whole.shape) do
    offsets[i], strides[i], sizes[i] = 0, 1, size
    if size > 0 and chance(0.6) then
      offsets[i], strides[i] = math.random(0, size // 2), one_of(1, 1, 1, 2)
      sizes[i] = math.max(1, (size - 1 - offsets[i]) // strides[i] + 1 - math.random(0, 1))
    end
  end
  local part = p:describe(sizes, whole.element)
  local text = ("[%s] [%s] [%s]"):format(
    p:mixed(offsets, some_dynamic(p, offsets)),
    p:mixed(sizes, part.dynamic),
    table.concat(strides, ", ")
  )
  if sizes[1] == 1 and not part.dynamic[1] and chance(0.5) then
    table.remove(part.shape, 1)
    table.remove(part.dynamic, 1)
  end
  return text, part
end

function M.extract_slice(p)
  local source = p:source(has_rank)
  if not source then return end
  local text, part = box(p, source)
  p:define(
    p:op("tensor.extract_slice %s%s : %s to %s", source.name, text, type_of(source), type_of(part)),
    part,
    source
  )
end

local function cast(p, source, like)
  if type_of(source) == type_of(like) then return source end
  return p:define(p:op("tensor.cast %s to %s", typed({ source }), type_of(like)), like, source)
end

M.cast_like = cast

function M.cast(p)
  local source = p:source()
  cast(p, source, {
    shape = source.shape,
    element = source.element,
    dynamic = map(source.shape, function() return chance(0.5) end),
  })
end

function M.insert_slice(p)
  local whole = p:source(has_rank)
  if not whole then return end
  local text, like = box(p, whole)
  local part = cast(p, p:tensor(like.shape, like.element), like)
  part.used = true
  local name = p:op(
    "tensor.insert_slice %s into %s%s : %s into %s",
    part.name,
    whole.name,
    text,
    type_of(part),
    type_of(whole)
  )
  p:define(name, whole, scalars.either(part, whole))
end

---The reassociation of `rank` dimensions in which the one at `first` and the next are one.
local function groups(rank, first)
  local list = map(
    range(rank - 1),
    function(i)
      return "["
        .. from_zero(i < first and { i } or i == first and { i, i + 1 } or { i + 1 })
        .. "]"
    end
  )
  return "[" .. table.concat(list, ", ") .. "]"
end

---Returns the result, and the first of the two dimensions.
local function collapsed(p, source)
  local first, shape, dynamic =
    math.random(#source.shape - 1), copy(source.shape), copy(source.dynamic)
  shape[first] = table.remove(shape, first + 1) * source.shape[first]
  dynamic[first] = table.remove(dynamic, first + 1) or source.dynamic[first]
  local result = { shape = shape, dynamic = dynamic, element = source.element }
  local text = "tensor.collapse_shape %s %s : %s into %s"
  local name =
    p:op(text, source.name, groups(#source.shape, first), type_of(source), type_of(result))
  return p:define(name, result, source), first
end

function M.collapse_shape(p)
  local source = p:source(function(tensor) return #tensor.shape > 1 end)
  if source then collapsed(p, source) end
end

local function divisor_of(size)
  return draw.pick(draw.filter(range(4), function(n) return size % n == 0 end))
end

function M.expand_shape(p)
  local source = p:source(function(tensor) return has_rank(tensor) and #tensor.shape < 4 end)
  if not source then return end
  local first, shape, dynamic = math.random(#source.shape), copy(source.shape), copy(source.dynamic)
  local factor, place = divisor_of(shape[first]), first + math.random(0, 1)
  shape[first] = shape[first] // factor
  table.insert(shape, place, factor)
  table.insert(dynamic, place, false)
  local result = { shape = shape, dynamic = dynamic, element = source.element }
  local text = "tensor.expand_shape %s %s output_shape [%s] : %s into %s"
  local name = p:op(
    text,
    source.name,
    groups(#shape, first),
    p:mixed(shape, dynamic),
    type_of(source),
    type_of(result)
  )
  p:define(name, result, source)
end

---Collapses two dimensions of a tensor, and expands them again.
function M.reshape_and_back(p, source)
  local flat, first = collapsed(p, source)
  local text = "tensor.expand_shape %s %s output_shape [%s] : %s into %s"
  local sizes = p:mixed(source.shape, source.dynamic)
  local name =
    p:op(text, flat.name, groups(#source.shape, first), sizes, type_of(flat), type_of(source))
  local result = p:define(name, source, source)
  flat.used, result.used = true, true
  return result
end

function M.concat(p)
  local first = p:source(has_rank)
  if not first then return end
  local dimension, shape = math.random(#first.shape), copy(first.shape)
  if chance(0.5) then shape[dimension] = p:extent() end
  local second = p:tensor(shape, first.element)
  local result = { shape = copy(shape), element = first.element }
  result.shape[dimension] = first.shape[dimension] + shape[dimension]
  result.dynamic = map(first.dynamic, function(dynamic, i)
    if i == dimension then return dynamic or second.dynamic[i] end
    return dynamic and second.dynamic[i]
  end)
  local text = "tensor.concat dim(%d) %s, %s : (%s, %s) -> %s"
  local name = p:op(
    text,
    dimension - 1,
    first.name,
    second.name,
    type_of(first),
    type_of(second),
    type_of(result)
  )
  p:define(name, result, scalars.either(first, second))
end

---Packs a tensor, unpacks one, or does both.
function M.pack(p)
  local source = p:source(function(tensor) return has_rank(tensor) and #tensor.shape < 4 end)
  if not source then return end
  local all = range(#source.shape)
  local tiled = draw.shuffled(draw.some(all, #all < 3 and 0.5 or 0))
  local order = chance(0.6) and all or draw.shuffled(all)
  local tiles, outer, partial =
    map(tiled, function() return math.random(4) end), copy(source.shape), false
  for i, dimension in ipairs(tiled) do
    partial = partial or outer[dimension] % tiles[i] ~= 0
    outer[dimension] = (outer[dimension] + tiles[i] - 1) // tiles[i]
  end
  local shape, dynamic =
    map(order, function(i) return outer[i] end),
    map(order, function(i) return source.dynamic[i] end)
  for _, tile in ipairs(tiles) do
    table.insert(shape, tile)
    table.insert(dynamic, false)
  end
  local layout = ("outer_dims_perm = [%s] inner_dims_pos = [%s] inner_tiles = [%s]"):format(
    from_zero(order),
    from_zero(tiled),
    table.concat(tiles, ", ")
  )
  local function convert(name, from, padding, init, facts)
    local text = "linalg.%s %s %s%s into %s : %s -> %s"
    return p:define(
      p:op(text, name, from.name, padding, layout, init.name, type_of(from), type_of(init)),
      init,
      facts
    )
  end

  local packed
  if chance(0.7) then
    local value = (partial or chance(0.3)) and scalars.constant(p, source.element, one_of(0, 1))
    local padding = value and "padding_value(" .. typed({ value }) .. ") " or ""
    packed = convert(
      "pack",
      source,
      padding,
      p:empty(shape, source.element, dynamic),
      scalars.either(source, value or source)
    )
    if chance(0.6) then return end
  else
    packed = cast(
      p,
      p:tensor(shape, source.element),
      { shape = shape, dynamic = dynamic, element = source.element }
    )
    source.used = false
  end
  packed.used = true
  convert("unpack", packed, "", p:empty(source.shape, source.element, source.dynamic), packed)
end

return M
