-- Random structured ops. Each function adds one op to a program, or nothing if no tensor suits it.
local Program = require "program"
local draw = require "draw"
local scalars = require "scalars"
local chance, map, one_of, pick, range = draw.chance, draw.map, draw.one_of, draw.pick, draw.range
local count, is_float, typed = Program.count, Program.is_float, Program.typed

local M = {}

local function loop_name(loop) return "d" .. loop - 1 end

local function at(list, positions)
  return map(positions, function(i) return list[i] end)
end

local function mostly_in_order(list) return chance(0.75) and list or draw.shuffled(list) end

local function filled(p, shape, value)
  local init = p:empty(shape, value.element)
  local name = p:op(
    "linalg.fill ins(%s) outs(%s) -> %s",
    typed({ value }),
    typed({ init }),
    Program.type(init)
  )
  local result = p:define(name, init, value)
  result.used = true
  return result
end

---What a reduction starts from: a fill, which may be shared or not neutral, or any tensor.
local function accumulator(p, shape, element, neutral)
  local existing = p:existing(shape, element, 0.4)
  if existing then return existing end
  if chance(0.15) then return p:tensor(shape, element) end
  return filled(
    p,
    shape,
    scalars.constant(p, element, chance(0.65) and neutral or math.random(-2, 3))
  )
end

---Writes a `linalg.generic`. An operand is `{ tensor, indices }`; `body` takes the elements of the
---inputs and of the inits, and returns what to yield.
local function generic(p, iterators, inputs, inits, body)
  local loops = table.concat(map(range(#iterators), loop_name), ", ")
  local maps, arguments = {}, {}
  local function enter(operand)
    local element = scalars.scalar(p:name(), operand[1].element, operand[1].bound and operand[1])
    element.nonzero = operand[1].nonzero
    table.insert(maps, ("affine_map<(%s) -> (%s)>"):format(loops, table.concat(operand[2], ", ")))
    table.insert(arguments, element.name .. ": " .. element.element)
    return element
  end
  local function tensor(operand) return operand[1] end
  local ins, outs, names =
    map(inputs, enter), map(inits, enter), map(inits, function() return p:name() end)
  p:line(
    "%s = linalg.generic {indexing_maps = [%s], iterator_types = [%s]}%s outs(%s) {",
    table.concat(names, ", "),
    table.concat(maps, ", "),
    table.concat(map(iterators, function(kind) return '"' .. kind .. '"' end), ", "),
    #inputs > 0 and " ins(" .. typed(map(inputs, tensor)) .. ")" or "",
    typed(map(inits, tensor))
  )
  p:line("^bb0(%s):", table.concat(arguments, ", "))
  local yielded = body(ins, outs)
  p:line("linalg.yield %s", typed(yielded))
  p:line("} -> (%s)", table.concat(map(map(inits, tensor), Program.type), ", "))
  for i, name in ipairs(names) do
    p:define(name, inits[i][1], yielded[i])
  end
end

M.filled, M.generic = filled, generic

---A loop's extent, and the index that it gives a dimension of `size` elements.
local function walk(loop, size, plain)
  local d, kind = loop_name(loop), (plain or size < 2) and 0 or math.random(14)
  if kind == 1 then return (size + 1) // 2, d .. " * 2" end
  if kind == 2 then return size * 2 - math.random(0, 1), d .. " floordiv 2" end
  if kind == 3 then return size + math.random(0, 3), d .. " mod " .. size end
  if kind == 4 then return size, size - 1 .. " - " .. d end
  if kind == 5 then return size - 1, d .. " + 1" end
  if (kind == 6 or kind == 7) and size > 2 then return size - 2, d .. " + 2" end
  return size, d
end

---Loops over a tensor, perhaps with one more along which it is broadcast, and inputs for them.
local function loops_and_inputs(p, source, plain)
  local rank = #source.shape
  local loops = mostly_in_order(range(rank + ((rank == 0 or rank < 3 and chance(0.2)) and 1 or 0)))
  local extents, indices = {}, {}
  for i, loop in ipairs(loops) do
    if i <= rank then
      extents[loop], indices[i] = walk(loop, source.shape[i], plain)
    else
      extents[loop] = p:extent()
    end
  end
  local inputs = { { source, indices } }
  local unshifted = map(indices, function(index) return (index:gsub("%+ 2$", "+ 1")) end)
  if table.concat(unshifted) ~= table.concat(indices) then
    table.insert(inputs, { source, unshifted })
  end
  for _ = 1, one_of(0, 0, 1, 1, 2) do
    local used = mostly_in_order(draw.filter(range(#extents), function() return chance(0.8) end))
    table.insert(inputs, { p:tensor(at(extents, used)), map(used, loop_name) })
  end
  if not is_float(source.element) and source.element ~= "i1" and chance(0.3) then
    table.insert(inputs, { p:divisors(extents, source.element), map(range(#extents), loop_name) })
  end
  return extents, inputs
end

---Chooses what else a body reads. The result adds that to the body's elements.
local function other_leaves(p, loops)
  local outer = chance(0.08) and p:scalar_argument(p:any_element())
  local gathered = chance(0.1) and p:source(function(tensor) return count(tensor.shape) > 0 end)
  return function(elements)
    local leaves = table.move(elements, 1, #elements, 1, {})
    if outer then table.insert(leaves, outer) end
    if chance(0.2) or gathered and chance(0.5) then
      table.insert(leaves, scalars.index(p, math.random(loops)))
    end
    if gathered then table.insert(leaves, scalars.gather(p, gathered, leaves)) end
    return leaves
  end
end

function M.elementwise(p)
  local extents, inputs = loops_and_inputs(p, p:source(), chance(0.5))
  local inits = map(range(one_of(1, 1, 1, 1, 2)), function()
    local order = mostly_in_order(range(#extents))
    local shape, element = at(extents, order), p:any_element()
    return {
      chance(0.2) and p:tensor(shape, element) or p:empty(shape, element),
      map(order, loop_name),
    }
  end)
  local with_others = other_leaves(p, #extents)
  generic(p, map(extents, function() return "parallel" end), inputs, inits, function(ins, outs)
    for i, out in ipairs(outs) do
      if inits[i][1].bound and chance(0.7) then table.insert(ins, out) end
    end
    local leaves = with_others(ins)
    return map(
      outs,
      function(out, i)
        return scalars.expression(p, i == 1 and leaves or draw.some(leaves, 0.5), out.element)
      end
    )
  end)
end

-- Combiners, with their neutral elements. `reversed` is `x - sum`, `horner` is `3 * sum + x` and
-- `last` is `x`: none of them is associative and commutative.
local FLOAT_COMBINERS = {
  { "addf", 0 },
  { "addf", 0 },
  { "addf", 0 },
  { "addf", 0 },
  { "subf", 0 },
  { "mulf", 1 },
  { "maximumf", -math.huge },
  { "minimumf", math.huge },
  { "maxnumf", -math.huge },
  { "minnumf", math.huge },
  { "reversed", 0 },
  { "last", 0 },
}
local INTEGER_COMBINERS = {
  { "addi", 0 },
  { "addi", 0 },
  { "addi", 0 },
  { "subi", 0 },
  { "muli", 1 },
  { "andi", -1 },
  { "ori", 0 },
  { "xori", 0 },
  { "maxsi", -128 },
  { "minsi", 127 },
  { "maxui", 0 },
  { "minui", -1 },
  { "reversed", 0 },
  { "horner", 0 },
  { "last", 0 },
}

local function accumulate(p, combiner, sum, x, trips)
  local element, facts = sum.element, scalars.either(sum, x)
  if combiner == "last" then return scalars.scalar(x.name, element, facts) end
  if combiner == "horner" then
    return scalars.binary(
      p,
      "addi",
      scalars.binary(p, "muli", sum, scalars.constant(p, element, 3)),
      x
    )
  end
  if combiner == "mulf" then
    local factor = scalars.constant(p, element, trips <= 8 and 2 or 1)
    x = scalars.select(p, scalars.convert(p, x, "i1"), factor, scalars.constant(p, element, -1))
    facts = scalars.product(p, element, sum, { bound = x.bound ^ trips, error = 0, whole = true })
  elseif combiner == "addf" or combiner == "subf" or combiner == "reversed" then
    facts = scalars.sum(p, element, sum, x, trips)
  end
  if combiner == "reversed" then
    return scalars.binary(p, is_float(element) and "subf" or "subi", x, sum, facts)
  end
  if combiner:sub(1, 3) ~= "sub" and chance(0.5) then
    sum, x = x, sum
  end
  return scalars.binary(p, combiner, sum, x, facts)
end

---An argmax or argmin, in one of the spellings that differ in their ties and NaNs.
local function select_best(p, best, place, x, loop)
  local float = is_float(x.element)
  if x.error > 0 or best.error > 0 then p.unfit = true end
  local predicate = float and one_of("ogt", "ogt", "oge", "olt", "ole", "ugt", "ule")
    or one_of("sgt", "sge", "slt", "ult")
  local index = scalars.convert(p, scalars.index(p, loop), place.element)
  local wins = scalars.compare(p, x, best, predicate)
  if float and chance(0.25) then
    wins = scalars.binary(p, "ori", wins, scalars.compare(p, x, x, "une"))
  end
  if chance(0.2) then
    local tie = scalars.compare(p, x, best, float and "oeq" or "eq")
    wins = scalars.binary(
      p,
      "ori",
      wins,
      scalars.binary(p, "andi", tie, scalars.compare(p, index, place, "slt"))
    )
  end
  local extreme = float and chance(0.3) and one_of("maximumf", "maximumf", "maxnumf", "minimumf")
  local value = extreme and scalars.binary(p, extreme, x, best, scalars.either(x, best))
    or scalars.select(p, wins, x, best)
  return { value, scalars.select(p, wins, index, place) }
end

---@param source? table # What it reduces, mostly along its last loop; by default any tensor.
---@param is_search? boolean # Whether it is an argmax or the like; by default now and then.
function M.reduction(p, source, is_search)
  local is_given = source ~= nil
  source = source or p:source()
  local extents, inputs = loops_and_inputs(p, source, is_given or chance(0.85))
  local all = range(#extents)
  -- Some operand must give each loop its extent.
  if #inputs[1][2] < #all or table.concat(inputs[1][2]):find(" ") then
    table.insert(inputs, { p:tensor(extents), map(all, loop_name) })
  end
  local reduced = chance(is_given and 0.9 or 0.4) and { #all } or draw.some(all, 0.3)
  local iterators = map(all, function() return "parallel" end)
  for _, loop in ipairs(reduced) do
    iterators[loop] = "reduction"
  end
  local kept =
    mostly_in_order(draw.filter(all, function(loop) return iterators[loop] == "parallel" end))
  local function init(element, neutral)
    return { accumulator(p, at(extents, kept), element, neutral), map(kept, loop_name) }
  end

  if is_search or chance(0.2) then
    local inits = {
      init(source.element, is_float(source.element) and -math.huge or -128),
      init(one_of("i32", "i64"), 0),
    }
    return generic(
      p,
      iterators,
      inputs,
      inits,
      function(ins, outs) return select_best(p, outs[1], outs[2], ins[1], pick(reduced)) end
    )
  end
  local combiners = {}
  local inits = map(range(one_of(1, 1, 1, 2)), function(i)
    local element = chance(0.8) and source.element or p:any_element()
    local combiner = pick(is_float(element) and FLOAT_COMBINERS or INTEGER_COMBINERS)
    combiners[i] = combiner[1]
    return init(element, combiner[2])
  end)
  -- A result for each element, beside those that are reduced.
  if chance(0.08) then
    table.insert(inits, { p:empty(extents, p:any_element()), map(all, loop_name) })
  end
  local with_others = other_leaves(p, #all)
  generic(p, iterators, inputs, inits, function(ins, outs)
    local leaves = with_others(ins)
    return map(outs, function(out, i)
      local x = #leaves == 1 and chance(0.6) and scalars.convert(p, leaves[1], out.element)
        or scalars.expression(p, leaves, out.element)
      return combiners[i] and accumulate(p, combiners[i], out, x, count(at(extents, reduced))) or x
    end)
  end)
end

function M.search(p) M.reduction(p, p:source(), true) end

function M.siblings(p)
  local source = p:source()
  M.reduction(p, source)
  M.reduction(p, source)
end

---A sum in which the last loop slides along another: over the input, as in a stencil, or over the
---result, as in a transposed convolution. That one may call all its loops parallel.
function M.sliding_sum(p)
  local source = p:source(function(tensor) return count(tensor.shape) > 1 end)
  if not source then return end
  local rank, element = #source.shape, source.element
  local along, scatters = math.random(rank), chance(0.4)
  local width, stride = math.min(source.shape[along], math.random(3)), one_of(1, 1, 2)
  local plain, sliding = map(range(rank), loop_name), map(range(rank), loop_name)
  sliding[along] = ("%s * %d + %s"):format(plain[along], stride, loop_name(rank + 1))
  local shape = at(source.shape, range(rank))
  shape[along] = scatters and (shape[along] - 1) * stride + width
    or (shape[along] - width) // stride + 1
  local iterators = map(range(rank + 1), function() return "parallel" end)
  if not scatters or chance(0.7) then iterators[rank + 1] = "reduction" end
  local inputs = {
    { source, scatters and plain or sliding },
    { p:tensor({ width }), { loop_name(rank + 1) } },
  }
  local inits = { { accumulator(p, shape, element, 0), scatters and sliding or plain } }
  generic(p, iterators, inputs, inits, function(ins, outs)
    local combiner = pick(is_float(element) and FLOAT_COMBINERS or INTEGER_COMBINERS)[1]
    return { accumulate(p, combiner, outs[1], scalars.expression(p, ins, element), width) }
  end)
end

-- The dimensions of both inputs and the result. A capital is a window along its small letter.
local CONTRACTIONS = {
  { "matmul", "mk", "kn", "mn" },
  { "matmul", "mk", "kn", "mn" },
  { "matmul", "mk", "kn", "mn" },
  { "matmul_transpose_b", "mk", "nk", "mn" },
  { "matmul_transpose_a", "km", "kn", "mn" },
  { "batch_matmul", "bmk", "bkn", "bmn" },
  { "batch_reduce_matmul", "bmk", "bkn", "mn" },
  { "matvec", "mk", "k", "m" },
  { "vecmat", "k", "kn", "n" },
  { "dot", "k", "k", "" },
}
local WINDOWS = {
  { "conv_1d", "w", "W", "w", fixed = true },
  { "conv_2d", "hw", "HW", "hw", fixed = true },
  { "conv_1d_nwc_wcf", "nwc", "Wcf", "nwf" },
  { "conv_1d_ncw_fcw", "ncw", "fcW", "nfw" },
  { "conv_2d_nhwc_hwcf", "nhwc", "HWcf", "nhwf" },
  { "conv_2d_nchw_fchw", "nchw", "fcHW", "nfhw" },
  { "depthwise_conv_1d_nwc_wc", "nwc", "Wc", "nwc" },
  { "depthwise_conv_2d_nhwc_hwc", "nhwc", "HWc", "nhwc" },
  { "pooling_nwc_max", "nwc", "W", "nwc" },
  { "pooling_nwc_sum", "nwc", "W", "nwc" },
  { "pooling_nhwc_min", "nhwc", "HW", "nhwc" },
}

local WIDER = { i8 = "i32", i16 = "i32", f16 = "f32", bf16 = "f32" }

local function letters(text, fn)
  return map(range(#text), function(i) return fn(text:sub(i, i), i) end)
end

---Sets the extents of the windows in `sizes`, and turns the input's into the result's.
local function slide(form, sizes)
  local strides, dilations = {}, {}
  for window in form[3]:gmatch("%u") do
    local size = sizes[window:lower()]
    local stride, dilation =
      form.fixed and 1 or one_of(1, 1, 2), form.fixed and 1 or one_of(1, 1, 1, 2)
    sizes[window] = math.random(math.max(1, math.min(3, (size - 1) // dilation + 1)))
    sizes[window:lower()] = (size - 1 - (sizes[window] - 1) * dilation) // stride + 1
    if size == 0 then sizes[window:lower()] = 0 end
    table.insert(strides, stride)
    table.insert(dilations, dilation)
  end
  if #strides == 0 or form.fixed then return "" end
  local function dense(list)
    return ("dense<[%s]> : tensor<%dxi64>"):format(table.concat(list, ", "), #list)
  end
  return ("{strides = %s, dilations = %s} "):format(dense(strides), dense(dilations))
end

---@param narrow string? # The inputs' element, for a product that must widen it.
local function named(p, form, narrow)
  local function suits(tensor) return #tensor.shape == #form[2] and tensor.element ~= "i1" end
  local left = not narrow and p:source(suits) or p:argument(p:shape(#form[2]), narrow or p.element)
  local sizes = {}
  letters(form[2], function(letter, i) sizes[letter] = left.shape[i] end)
  local attributes = slide(form, sizes)
  local function extent(letter)
    local longest = #form[2] > 2 and not p.large and 4 or p.longest
    sizes[letter] = sizes[letter] or math.min(p:extent(), longest)
    return sizes[letter]
  end
  local element = (narrow or chance(0.7)) and WIDER[left.element] or left.element
  local right = p:tensor(letters(form[3], extent), left.element)
  local init = accumulator(p, letters(form[4], extent), element, 0)
  local trips = count(letters(form[3]:gsub("[" .. form[4] .. " ]", ""), extent))
  local term = form[1]:find("pooling") and left or scalars.product(p, element, left, right)
  local text = "linalg.%s %sins(%s) outs(%s) -> %s"
  local op, inputs = form[1], { left, right }
  if narrow and element == "i32" and op:find("^[batch_]*matmul$") and chance(0.4) then
    op = "quantized_" .. op
    inputs = { left, right, p:scalar_argument("i32"), p:scalar_argument("i8") }
  end
  local name = p:op(text, op, attributes, typed(inputs), typed({ init }), Program.type(init))
  p:define(name, init, scalars.sum(p, element, init, term, math.max(trips, 1)))
end

function M.contraction(p) named(p, pick(CONTRACTIONS)) end

---One whose result has rows and columns.
function M.matrix_product(p)
  local form = CONTRACTIONS[math.random(7)]
  if chance(0.6) then p:argument(p:shape(#form[2]), p.element) end
  named(p, form)
end

function M.narrow_product(p)
  named(p, pick(chance(0.8) and CONTRACTIONS or WINDOWS), one_of("i8", "i8", "i16", "bf16"))
end

---One for tensor cores.
function M.half_product(p) named(p, CONTRACTIONS[math.random(7)], one_of("f16", "bf16")) end

function M.window(p) named(p, pick(WINDOWS)) end

local function from_zero(list)
  return table.concat(map(list, function(i) return i - 1 end), ", ")
end

function M.transpose(p)
  local source = p:source(function(tensor) return #tensor.shape > 1 end)
  if not source then return end
  local order = draw.shuffled(range(#source.shape))
  local init = p:empty(at(source.shape, order), source.element, at(source.dynamic, order))
  local text = "linalg.transpose ins(%s) outs(%s) permutation = [%s]"
  p:define(p:op(text, typed({ source }), typed({ init }), from_zero(order)), init, source)
end

function M.broadcast(p)
  local source = p:source(function(tensor) return #tensor.shape < 3 end)
  if not source then return end
  local all, added = range(#source.shape), math.random(#source.shape + 1)
  local shape, dynamic = at(source.shape, all), at(source.dynamic, all)
  table.insert(shape, added, p:extent())
  table.insert(dynamic, added, p:hides(shape[added]))
  local init = p:empty(shape, source.element, dynamic)
  p:define(
    p:op(
      "linalg.broadcast ins(%s) outs(%s) dimensions = [%d]",
      typed({ source }),
      typed({ init }),
      added - 1
    ),
    init,
    source
  )
end

function M.pointwise(p)
  local a = p:source()
  local name, init = one_of("copy", "add", "max"), p:empty(a.shape, a.element)
  local inputs = (name == "copy" or a.element == "i1") and { a }
    or { a, p:tensor(a.shape, a.element) }
  local facts = #inputs == 1 and a or scalars.sum(p, a.element, a, inputs[2], 1)
  local text = "linalg.%s ins(%s) outs(%s) -> %s"
  p:define(
    p:op(text, #inputs == 1 and "copy" or name, typed(inputs), typed({ init }), Program.type(init)),
    init,
    facts
  )
end

---Fills a tensor with one element of another, so that a scalar links two ops.
function M.fill_with_element(p)
  local source = p:source(function(tensor) return count(tensor.shape) > 0 end)
  if not source then return end
  local place = scalars.constant(p, "index", math.random(0, 9))
  filled(p, p:shape(math.random(2)), scalars.gather(p, source, { place })).used = false
end

function M.softmax(p)
  local source = p:source(function(tensor) return #tensor.shape > 0 and tensor.element == "f32" end)
  if not source then return end
  local dimension, init = math.random(#source.shape), p:empty(source.shape, "f32", source.dynamic)
  local text = "linalg.softmax dimension(%d) ins(%s) outs(%s) -> %s"
  local name = p:op(text, dimension - 1, typed({ source }), typed({ init }), Program.type(init))
  local roundings = source.shape[dimension] + 12 + (source.error > 0 and 4 * source.bound or 0)
  p:define(
    name,
    init,
    scalars.rounded(p, "f32", { bound = 1, error = 4 * source.error }, roundings, true)
  )
end

return M
