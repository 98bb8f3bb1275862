-- Control flow around random ops, and the ops that it needs. The steps of a body are drawn once, and
-- then taken again for each trip, so that sizes and error bounds follow the carried tensors. If a
-- trip would need other text or other inputs, the program is unfit.
-- In a body, `p.carried` has its arguments, `p.yielded` their next values, and `p.counters` the
-- induction variables around it. `p.scan` has one that runs over a whole extent, and that extent.
local Program = require "program"
local draw = require "draw"
local layout = require "layout"
local scalars = require "scalars"
local structured = require "structured"
local chance, map, one_of, pick, range = draw.chance, draw.map, draw.one_of, draw.pick, draw.range
local type_of, typed = Program.type, Program.typed

local M = {}

local MOST_TRIPS, LONGEST_SCAN = 3, 33

local function list(values, spell) return table.concat(map(values, spell), ", ") end
local function name_of(value) return value.name end
local function index(p, n) return scalars.constant(p, "index", n) end
local function extent(p, n) return p:hides(n) and p:index(n) or index(p, n).name end
local function has_elements(tensor) return Program.count(tensor.shape) > 0 end

local function same_shape(a, b) return table.concat(a.shape, "x") == table.concat(b.shape, "x") end

local function joined(a, b) return table.move(b, 1, #b, #a + 1, table.move(a, 1, #a, 1, {})) end

-- Ops

---An index below `size`, which mostly moves with a loop.
local function place(p, size)
  if p.scan and p.scan.size == size and chance(0.85) then return p.scan.counter end
  if size == 0 then p.unfit = true end
  local counter = chance(0.8) and pick(p.counters or {}) or index(p, math.random(0, 20)).name
  return p:op("arith.remui %s, %s : index", counter, extent(p, size))
end

local function places(p, tensor)
  return list(tensor.shape, function(size) return place(p, size) end)
end

local function element_of(p, tensor)
  local name = p:op("tensor.extract %s[%s] : %s", tensor.name, places(p, tensor), type_of(tensor))
  return scalars.scalar(name, tensor.element, tensor)
end

---A scalar that the data decide.
local function from_data(p, element)
  local source = p:source(has_elements)
  local leaf = source and element_of(p, source) or p:scalar_argument(element)
  return scalars.expression(p, { leaf }, element)
end

---Maps `tensor`, into itself or not. `body` takes its element and those of `others`.
local function rewrite(p, tensor, others, body)
  local loops = map(tensor.shape, function(_, i) return "d" .. i - 1 end)
  local function operand(value) return { value, loops } end
  local in_place = chance(0.6)
  structured.generic(
    p,
    map(loops, function() return "parallel" end),
    map(in_place and others or joined({ tensor }, others), operand),
    { operand(in_place and tensor or p:empty(tensor.shape, tensor.element, tensor.dynamic)) },
    function(ins, outs) return { body(in_place and joined(outs, ins) or ins) } end
  )
  tensor.used = true
  return p.tensors[#p.tensors]
end

local function combine(p, tensor)
  local others = chance(0.7) and { p:tensor(tensor.shape) } or {}
  local outer = chance(0.4) and { from_data(p, tensor.element) } or {}
  local function body(xs) return scalars.expression(p, joined(xs, outer), tensor.element) end
  return rewrite(p, tensor, others, body)
end

---Makes large whole numbers small again, so that later sums of them are exact.
local function wrap(p, tensor)
  return rewrite(
    p,
    tensor,
    {},
    function(xs) return scalars.convert(p, scalars.convert(p, xs[1], "i32"), tensor.element) end
  )
end

local function insert_element(p, tensor)
  local value = from_data(p, tensor.element)
  local text = "tensor.insert %s into %s[%s] : %s"
  local name = p:op(text, value.name, tensor.name, places(p, tensor), type_of(tensor))
  return p:define(name, tensor, scalars.either(tensor, value))
end

---The text of one layer of `tensor`, and a description of what it holds.
local function layer(p, tensor)
  local along = p.scan and chance(0.7) and 1 or math.random(#tensor.shape)
  local part = { element = tensor.element, shape = {}, dynamic = {} }
  local offsets = map(tensor.shape, function(size, i) return i == along and place(p, size) or 0 end)
  local sizes = map(tensor.shape, function(size, i)
    if i == along then return 1 end
    table.insert(part.shape, size)
    table.insert(part.dynamic, tensor.dynamic[i])
    return tensor.dynamic[i] and p:index(size) or size
  end)
  local strides = list(sizes, function() return 1 end)
  return ("[%s] [%s] [%s]"):format(list(offsets, tostring), list(sizes, tostring), strides), part
end

local function extract_layer(p, tensor, text, part)
  local name =
    p:op("tensor.extract_slice %s%s : %s to %s", tensor.name, text, type_of(tensor), type_of(part))
  return p:define(name, part, tensor)
end

---Replaces a layer by another tensor, or by something made of the layer itself.
local function update_layer(p, tensor)
  if #tensor.shape == 0 then return combine(p, tensor) end
  local text, like = layer(p, tensor)
  local part = chance(0.5) and combine(p, extract_layer(p, tensor, text, like))
    or layout.cast_like(p, p:tensor(like.shape, like.element), like)
  part.used = true
  local format = "tensor.insert_slice %s into %s%s : %s into %s"
  local name = p:op(format, part.name, tensor.name, text, type_of(part), type_of(tensor))
  return p:define(name, tensor, scalars.either(part, tensor))
end

local function add_product(p, tensor)
  if #tensor.shape ~= 2 or tensor.element == "i1" then return combine(p, tensor) end
  local m, n, element = tensor.shape[1], tensor.shape[2], tensor.element
  local k = one_of(m, n, p:extent())
  local left, right = p:tensor({ m, k }, element), p:tensor({ k, n }, element)
  local text = "linalg.matmul ins(%s) outs(%s) -> %s"
  local name = p:op(text, typed({ left, right }), typed({ tensor }), type_of(tensor))
  local term = scalars.product(p, element, left, right)
  return p:define(name, tensor, scalars.sum(p, element, tensor, term, math.max(k, 1)))
end

local function changed(p, tensor)
  tensor.used = true
  if p.scan and chance(0.7) then return update_layer(p, tensor) end
  local change = one_of(combine, combine, insert_element, update_layer, update_layer, add_product)
  return change(p, tensor)
end

---Writes into a tensor, which later ops may still read as it was.
function M.update(p) changed(p, p:source()) end

function M.combine(p) combine(p, p:source()) end

function M.wrap(p)
  local source = p:source(function(tensor) return tensor.error == 0 and tensor.bound > 9 end)
  if source then wrap(p, source) end
end

function M.layer(p)
  local source = p:source(function(tensor) return #tensor.shape > 0 end)
  if source then extract_layer(p, source, layer(p, source)) end
end

---Grows or shrinks by one along a dimension, in a way that suits any size.
local function resized(p, tensor)
  local along = math.random(#tensor.shape)
  local grows = chance(0.6)
  local result = { element = tensor.element, dynamic = tensor.dynamic }
  result.shape = map(
    tensor.shape,
    function(size, i) return i ~= along and size or grows and size + 1 or size - 1 end
  )
  if result.shape[along] < 0 then p.unfit = true end
  local marks = list(tensor.shape, function(_, i) return i == along and 1 or 0 end)
  if grows then
    local value, zeros = from_data(p, tensor.element), (marks:gsub("1", "0"))
    local sides = draw.shuffled({ marks, zeros })
    local name = p:op("tensor.pad %s low[%s] high[%s] {", tensor.name, sides[1], sides[2])
    p:line("^bb0(%s):", list(tensor.shape, function() return p:name() .. ": index" end))
    p:line("tensor.yield %s", typed({ value }))
    p:line("} : %s to %s", type_of(tensor), type_of(result))
    return p:define(name, result, scalars.either(tensor, value))
  end
  local sizes = list(tensor.shape, function(_, i)
    local size = p:op("tensor.dim %s, %s : %s", tensor.name, index(p, i - 1).name, type_of(tensor))
    return i == along and p:op("arith.subi %s, %s : index", size, index(p, 1).name) or size
  end)
  local text = ("[%s] [%s] [%s]"):format(marks, sizes, (marks:gsub("0", "1")))
  return extract_layer(p, tensor, text, result)
end

---Chooses the next value of a carried tensor: one like it, such as another carried one, or an update.
local function yield(p, position)
  local carried = p.carried[position]
  local value = p:source(
    function(tensor) return tensor.element == carried.element and same_shape(tensor, carried) end
  )
  if not value or chance(value == carried and 0.93 or 0.3) then value = changed(p, carried) end
  if chance(0.5) and value.error == 0 and value.bound > 9 then value = wrap(p, value) end
  value.used = true
  value = layout.cast_like(p, value, carried)
  if p.resizes and #value.shape > 0 and chance(0.8) then value = resized(p, value) end
  value.used, p.yielded[position] = true, value
end

-- Bodies

---A tensor of the type of `like` with this name, and the sizes and facts of `value`.
local function renamed(name, like, value)
  local copy = scalars.scalar(name, like.element, value)
  copy.shape, copy.dynamic = value.shape, like.dynamic
  return copy
end

---What stands for either of two tensors, if the data choose.
local function either(p, a, b)
  if not same_shape(a, b) then p.unfit = true end
  local facts = scalars.either(a, b)
  facts.shape = a.shape
  return renamed(a.name, a, facts)
end

local function choose_inits(p, form)
  local inits = { p:source() }
  for i = 2, form.carried do
    inits[i] = chance(0.6) and p:tensor(inits[1].shape, inits[1].element) or p:source()
  end
  return map(inits, function(init)
    local dynamic = map(init.dynamic, function(hidden) return hidden or form.resizes end)
    local cast =
      layout.cast_like(p, init, { element = init.element, shape = init.shape, dynamic = dynamic })
    cast.used = true
    return cast
  end)
end

---Turns `p` into the start of a body that takes `values`.
local function enter(p, form, values)
  if form.kind == "call" then p.tensors, p.empties, p.counters, p.scan = {}, {}, {}, nil end
  if form.kind == "for" or form.kind == "while" then
    p.counters = joined(p.counters or {}, { p:name() })
  end
  if form.bound == "extent" then
    p.scan = { counter = p.counters[#p.counters], size = values[1].shape[1] or 1 }
  end
  if form.resizes then p.dynamic_share = 1 end
  p.lines, p.yielded, p.resizes = {}, {}, form.resizes
  p.carried = map(
    values,
    function(value) return renamed(form.kind == "if" and value.name or p:name(), value, value) end
  )
  p.first_own, p.tensors = #p.tensors + #values + 1, joined(p.tensors, p.carried)
end

---Takes the steps of a body on a copy of `p`. The copy's `yielded` ends with the body's `extras`.
local function pass(p, form, body, values)
  local inner = p:copy()
  enter(inner, form, values)
  for _, step in ipairs(body.steps) do
    inner:apply(step)
    inner.varies = step.varies[p.number]
    if inner.unfit then return nil end
  end
  for i, position in ipairs(body.extras) do
    inner.yielded[#values + i] = inner.tensors[position]
  end
  return #inner.yielded == #values + #body.extras and inner or nil
end

---Keeps what a body has added to the program.
local function adopt(p, inner)
  p.arguments, p.inputs, p.functions = inner.arguments, inner.inputs, inner.functions
  p.names, p.specials = inner.names, inner.specials
end

---The first pass, and what is yielded after each of `trips` trips. Nil if they differ.
local function passes(p, form, body, inits, trips)
  local first = pass(p, form, body, inits)
  if not first then return nil end
  local states = { first.yielded }
  p.specials = first.specials
  for trip = 2, trips do
    local inner = pass(p, form, body, table.move(states[trip - 1], 1, #inits, 1, {}))
    if not inner or inner:written() ~= first:written() or inner:needs() ~= first:needs() then
      return nil
    end
    states[trip] = inner.yielded
  end
  adopt(p, first)
  return first, states
end

---An argument that stands for a body's extra result if the body does not run.
local function stand_in(p, like)
  local value = layout.cast_like(p, p:argument(like.shape, like.element), like)
  value.used = true
  return value
end

local function define_all(p, values)
  return list(values, function(value) return p:define(p:name(), value, value).name end)
end

local function write_body(p, inner, terminator)
  p.lines = joined(p.lines, inner.lines)
  p:line("%s", terminator)
end

---@return integer? # Nil if the data decide it.
local function known_trips(p, form, inits)
  if form.bound == "extent" then return inits[1].shape[1] or 1 end
  return form.bound ~= "data" and form.trips[form.bound == "constant" and 1 or p.number] or nil
end

---The number of trips, as an `index`.
local function trip_count(p, form, trips)
  if form.bound == "extent" then return extent(p, trips) end
  if form.bound == "constant" then return index(p, trips).name end
  if trips then return p:bind({ element = "index" }, "i64=" .. trips).name end
  local count = scalars.convert(p, from_data(p, "i32"), "index")
  return scalars.binary(p, "remui", count, index(p, MOST_TRIPS + 1)).name
end

---The name of a body's argument. Those for its extra results are not read.
local function argument_name(p, inner, i)
  return inner.carried[i] and inner.carried[i].name or p:name()
end

local function write_for(p, limit, inner, inits, results, is_scan)
  local start, step = one_of(0, 0, 0, 2), one_of(1, 1, 1, 3)
  if is_scan then start, step = 0, 1 end
  local upper = p:op("affine.apply affine_map<(d0) -> (d0 * %d + %d)>(%s)", step, start, limit)
  local lower, stride = index(p, start).name, index(p, step).name
  local bound =
    list(inits, function(init, i) return argument_name(p, inner, i) .. " = " .. init.name end)
  local text = "%s = scf.for %s = %s to %s step %s iter_args(%s) -> (%s) {"
  local counter = inner.counters[#inner.counters]
  p:line(text, define_all(p, results), counter, lower, upper, stride, bound, list(inits, type_of))
  write_body(p, inner, "scf.yield " .. typed(inner.yielded))
  p:line("}")
end

---@param stops_early boolean # Whether the condition also reads a carried tensor.
local function write_while(p, limit, inner, inits, results, stops_early)
  local zero, one, count = index(p, 0).name, index(p, 1).name, p:name()
  local before = map(inits, function(init) return renamed(p:name(), init, init) end)
  local bound = list(inits, function(init, i) return before[i].name .. " = " .. init.name end)
  local types, header = "index, " .. list(inits, type_of), #p.lines + 1
  local goes_on = scalars.scalar(p:op("arith.cmpi slt, %s, %s : index", count, limit), "i1")
  if stops_early then
    if results[1].error > 0 then p.unfit = true end
    local test = scalars.convert(p, element_of(p, before[1]), "i1")
    goes_on = scalars.binary(p, "andi", goes_on, test)
  end
  local text = "%s, %s = scf.while (%s = %s, %s) : (%s) -> (%s) {"
  local names = define_all(p, results)
  table.insert(p.lines, header, text:format(p:name(), names, count, zero, bound, types, types))
  p:line("scf.condition(%s) %s, %s : %s", goes_on.name, count, list(before, name_of), types)
  local counter = inner.counters[#inner.counters]
  local arguments =
    list(inits, function(init, i) return argument_name(p, inner, i) .. ": " .. type_of(init) end)
  p:line("} do {\n  ^bb0(%s: index, %s):", counter, arguments)
  local later = p:op("arith.addi %s, %s : index", counter, one)
  write_body(p, inner, ("scf.yield %s, %s : %s"):format(later, list(inner.yielded, name_of), types))
  p:line("}")
end

-- `form` has what is drawn for the op as a whole. Each of these writes it, or returns false.
local WRITERS = {}

local function write_loop(p, form, bodies, inits)
  local trips = known_trips(p, form, inits)
  if trips and trips > LONGEST_SCAN then return false end
  local inner, states = passes(p, form, bodies[1], inits, trips or MOST_TRIPS)
  if not inner or not states then return false end
  math.randomseed(form.seed)
  local limit = trip_count(p, form, trips)
  for i = #inits + 1, #inner.yielded do
    inits[i] = stand_in(p, inner.yielded[i])
  end
  states[0] = inits
  local results = map(inits, function(value, i)
    for _, state in ipairs(trips and {} or states) do
      value = either(p, value, state[i])
    end
    return trips and states[trips][i] or value
  end)
  if form.kind == "for" then
    write_for(p, limit, inner, inits, results, form.bound == "extent")
  else
    write_while(p, limit, inner, inits, results, not trips and chance(0.6))
  end
  return true
end
WRITERS["for"], WRITERS["while"] = write_loop, write_loop

WRITERS["if"] = function(p, form, bodies, inits)
  local taken = passes(p, form, bodies[1], inits, 1)
  local other = taken and passes(p, form, bodies[2], inits, 1)
  if not taken or not other then return false end
  math.randomseed(form.seed)
  local trips = known_trips(p, form, inits)
  local limit = trip_count(p, form, trips)
  local condition = p:op("arith.cmpi ugt, %s, %s : index", limit, index(p, 1).name)
  for i = #inits + 1, #taken.yielded do
    other.yielded[i] = stand_in(p, taken.yielded[i])
  end
  local results = map(taken.yielded, function(value, i)
    if not trips then return either(p, value, other.yielded[i]) end
    return trips > 1 and value or other.yielded[i]
  end)
  p:line("%s = scf.if %s -> (%s) {", define_all(p, results), condition, list(results, type_of))
  write_body(p, taken, "scf.yield " .. typed(taken.yielded))
  p:line("} else {")
  write_body(p, other, "scf.yield " .. typed(other.yielded))
  p:line("}")
  return true
end

---The function also takes the arguments that its body has added. A second call takes the results of
---the first.
function WRITERS.call(p, form, bodies, inits)
  local known = #p.arguments
  local inner, states = passes(p, form, bodies[1], inits, 1 + form.trips[1] % 2)
  if not inner or not states then return false end
  local added = map(range(#p.arguments - known), function(i)
    local name, element = p.arguments[known + i]:match("(.*): (.*)")
    return { name = name, element = element }
  end)
  local callee, types = "@f" .. #p.functions, list(inner.yielded, type_of)
  local parameters = list(
    joined(inner.carried, added),
    function(value) return value.name .. ": " .. type_of(value) end
  )
  local text = "func.func private %s(%s) -> (%s) {\n  %s\n  return %s\n}\n"
  local lines = table.concat(inner.lines, "\n  ")
  table.insert(p.functions, text:format(callee, parameters, types, lines, typed(inner.yielded)))
  for _, results in ipairs(states) do
    local operands, first = joined(inits, added), #p.tensors + 1
    local call = ("%s(%s) : (%s)"):format(callee, list(operands, name_of), list(operands, type_of))
    p:line("%s = func.call %s -> (%s)", define_all(p, results), call, types)
    inits = table.move(p.tensors, first, first + #inits - 1, 1, {})
  end
  return true
end

---Draws a body that follows `calls`. Nil if it finds nothing to yield.
local function draw_body(calls, form, fill, has_extras)
  local inside, body = calls:branch(), { extras = {} }
  local function start(p)
    math.randomseed(form.seed + 1)
    enter(p, form, choose_inits(p, form))
  end
  if not inside:try(start) then return nil end
  inside = inside:branch()
  fill(inside)
  for position = 1, form.carried do
    local function add(p) yield(p, position) end
    if not (inside:try(add) or inside:try(add) or inside:try(add)) then return nil end
  end
  local first = inside.each[1]
  for position = first.first_own, has_extras and #first.tensors or 0 do
    local tensor = first.tensors[position]
    if not tensor.used and not tensor.is_argument then table.insert(body.extras, position) end
  end
  body.steps = inside.steps
  return body
end

---Adds a loop, a branch or a call.
---@param fill fun(calls: table) # Adds ops to a body.
---@return boolean # Whether it stands.
function M.region(calls, fill)
  local form = {
    kind = one_of("for", "for", "for", "while", "while", "if", "if", "call"),
    bound = one_of("constant", "argument", "data"),
    trips = map(calls.each, function() return one_of(0, 1, 2, 2, 3, MOST_TRIPS) end),
    carried = one_of(1, 1, 2, 2, 3),
    seed = math.random(0),
  }
  if form.kind == "for" and chance(0.4) then form.bound = "extent" end
  form.resizes = (form.bound == "constant" or form.bound == "argument") and chance(0.35)
  local bodies = { draw_body(calls, form, fill, true) }
  if form.kind == "if" then bodies[2] = draw_body(calls, form, fill, false) or false end
  if not bodies[1] or bodies[2] == false then return false end
  return calls:try(function(p)
    math.randomseed(form.seed + 1)
    if not WRITERS[form.kind](p, form, bodies, choose_inits(p, form)) then p.unfit = true end
  end)
end

return M
