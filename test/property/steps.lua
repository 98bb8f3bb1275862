-- A generator for each transform. It chooses ops and arguments that are mostly fit, and may apply
-- other steps first to get them. `weight` is how often it is drawn; `traits` tell audit.c what else
-- than tiles and copies the step may leave in a handle or in the IR.
local kiln = require "kiln"
local draw = require "draw"
local match = kiln.match
local chance, filter, map, one_of, pick = draw.chance, draw.filter, draw.map, draw.one_of, draw.pick

local M = {}

local structured, reduces = match.structured(), match.reduction()
local named = structured & ~match.any("linalg.generic")
local nested = structured & ~match.loops("") & ~match.loops("p") & ~match.loops("r")
local reshape = match.any("tensor.expand_shape", "tensor.collapse_shape")
local any_loop = match.any("scf.for", "scf.forall")
local composite =
  match.any("linalg.softmax", "linalg.pack", "linalg.unpack", "tensor.concat", "tensor.pad")
local MERGES, IMITATES = { merges = true }, { imitates = true }
local ANYTHING = { merges = true, imitates = true }
local MOST_LANES = 96

local function name_of(loop) return loop.name end

local function maybe(probability, value) return chance(probability) and value or nil end

---The records of the loops of the first op; none if it has none.
local function loops_of(op)
  if op[1]:is(composite) then
    return map(
      op[1]:results()[1]:type().shape,
      function(size, i)
        return { name = "d" .. i - 1, kind = "parallel", size = size or nil, bound = size or nil }
      end
    )
  end
  return op[1]:is(structured | any_loop) and table.move(op[1]:loops(), 1, #op[1]:loops(), 1, {})
    or {}
end

local function of_kind(loops, kind)
  return filter(loops, function(loop) return loop.kind == kind end)
end

local function sizes_for(loops, probability)
  local sizes, chosen = {}, draw.some(loops, probability)
  for _, loop in ipairs(chosen) do
    sizes[#chosen == 1 and chance(0.4) and loop.role or loop.name] =
      one_of(1, 2, 2, 2, 3, 3, 4, 4, 5, 8)
  end
  return sizes
end

---Mostly what the step is meant for, and now and then any op at all.
local function subject(run, what)
  return run:choose(chance(0.03) and ~match.any("func.func") or what)
end

local function tile(run, name, op, options)
  if not op then return false end
  local loops = loops_of(op)
  options = options or { parallel = maybe(0.25, true), count = maybe(0.1, true) }
  if options.parallel and chance(0.9) then loops = of_kind(loops, "parallel") end
  local sizes = sizes_for(loops, #loops > 3 and 0.15 or 0.4)
  local tiled = filter(loops, function(loop) return sizes[loop.name] end)
  options.order = #tiled > 0 and maybe(0.25, draw.shuffled(map(tiled, name_of))) or nil
  return run:apply(name, op, sizes, options)
end

---A loop that matches, made by tiling if there is none.
local function some_loop(run, what)
  if #run.func:find(what) == 0 then tile(run, "tile", run:choose(structured), {}) end
  return subject(run, what)
end

---An op that matches, and a loop around it.
local function op_in_loop(run, what)
  local op = run:choose(what)
  if op and #op[1]:parent(any_loop) == 0 then tile(run, "tile", op) end
  if not op or #op == 0 then return end
  local loop = op[1]:parent(any_loop)
  while #loop:parent(any_loop) > 0 and chance(0.6) do
    loop = loop:parent(any_loop)
  end
  if #loop > 0 then return op, loop end
end

M.tile = { weight = 8, function(run) tile(run, "tile", subject(run, structured | composite)) end }

M.tile_and_fuse = {
  weight = 5,
  function(run)
    tile(
      run,
      "tile_and_fuse",
      subject(run, (structured | composite) & match.producer(structured | composite))
    )
  end,
}

M.fuse_into = {
  weight = 18,
  function(run)
    local linked = match.producer(structured | composite) | match.consumer(structured)
    local _, loop = op_in_loop(run, structured & linked)
    if not loop then return end
    for _ = 1, math.random(3) do
      local inside = loop:find(structured)
      local near = chance(0.55) and inside:producers() or inside:consumers()
      near = (near - inside):filter(structured | composite)
      if chance(0.1) then near = run.func:find(structured) end
      if #loop > 0 then run:apply("fuse_into", chance(0.25) and near or pick(near), loop) end
    end
  end,
}

---A reduction, and the name of a loop that mostly is one of its reduction loops.
local function reduction_and_loop(run, what)
  local op = subject(run, what or reduces)
  local loop = op and pick(chance(0.95) and of_kind(loops_of(op), "reduction") or loops_of(op))
  if loop then return op, loop.name end
end

local function split_reduction(run, op, loop)
  local options = one_of({}, {}, {}, { blocked = true }, { parallel = true })
  if next(options) then options.multiple = maybe(0.5, math.random(3)) end
  local accepted, _, merge =
    run:apply("split_reduction", op, loop, one_of(1, 2, 2, 3, 4, 4, 8), options)
  if accepted and chance(0.2) then run:apply("vectorize", merge) end
end

local function tree_reduction(run, op, loop)
  local fan_ins = map(draw.range(math.random(3)), function() return math.random(3) end)
  run:apply("tree_reduction", op, loop, fan_ins)
end

M.split_reduction = {
  weight = 5,
  traits = IMITATES,
  function(run) split_reduction(run, reduction_and_loop(run)) end,
}

M.tree_reduction = {
  weight = 4,
  traits = IMITATES,
  function(run) tree_reduction(run, reduction_and_loop(run)) end,
}

local function selects(op)
  local combiners = op:combiners() or {}
  return #combiners == 2 and combiners[2].kind:find("^arg") ~= nil
end

M.narrow_search = {
  weight = 1,
  traits = IMITATES,
  function(run)
    if #run.func:find(reduces & selects) == 0 then return end
    local op, loop = reduction_and_loop(run, reduces & selects)
    local sizes = {}
    for _, other in ipairs(op and chance(0.9) and of_kind(loops_of(op), "parallel") or {}) do
      sizes[other.name] = 1
    end
    if next(sizes) then run:apply("tile", op, sizes) end
    local accepted, first_pass = run:apply("narrow_search", op, loop, math.random(4))
    if accepted and chance(0.5) then split_reduction(run, one_of(op, first_pass), loop) end
  end,
}

---A step that changes how an op accumulates, mostly followed by a split that must keep that up.
local function before_a_split(name, what, arguments)
  local function generate(run)
    local op, loop = reduction_and_loop(run, what)
    op = op and op[1]
    local list = op and arguments(op)
    if list and run:apply(name, op, table.unpack(list)) and chance(0.7) then
      one_of(split_reduction, tree_reduction)(run, op, loop)
    end
  end
  return { weight = 9, traits = IMITATES, generate }
end

local float_sum = reduces
  & match.element("f16", "bf16", "f32")
  & function(op) return ((op:combiners() or {})[1] or {}).kind == "add" end
M.compensate = before_a_split("compensate", float_sum, function() return {} end)
M.widen_accumulator = before_a_split(
  "widen_accumulator",
  float_sum,
  function() return { maybe(0.3, one_of("f32", "f64", "f64")) } end
)

M.share_reciprocal = {
  weight = 3,
  function(run)
    local divides = structured & match.contains("arith.divf")
    local op = pick(run.func:find(divides))
    if not op then return end
    run:watch(op)
    if chance(0.5) then run:apply("fuse_elementwise", op) end
    for _, loop in ipairs(draw.shuffled(loops_of(op))) do
      if run:apply("share_reciprocal", op, loop.name) then return end
    end
  end,
}

M.in_place = {
  weight = 4,
  function(run)
    local op = pick(run.func:find(match.elementwise() & match.producer(structured)))
    if not op then return end
    run:watch(op)
    for _, input in ipairs(draw.shuffled(draw.range(#op:inputs()))) do
      if run:apply("in_place", op, input) then return end
    end
  end,
}

-- Declarations are trusted, so these are true: the identity, and the op on integers and on floats.
local DECLARATIONS = {
  add = { -0.0, "arith.addi", "arith.addf" },
  multiply = { 1, "arith.muli", "arith.mulf" },
  ["or"] = { 0, "arith.ori" },
  xor = { 0, "arith.xori" },
}

M.declare_combiner = before_a_split("declare_combiner", reduces, function(op)
  local identity, names = {}, {}
  for i, combiner in ipairs(op:is(reduces) and op:combiners() or {}) do
    local row = DECLARATIONS[combiner.kind]
    if not row then return nil end
    identity[i], names[i] = row[1], row[op:inits()[i]:type().float and 3 or 2]
  end
  local function merge(earlier, later, b)
    return map(names, function(name, i) return b:op(name, { earlier[i], later[i] }) end)
  end
  return { identity, merge }
end)

M.merge_siblings = {
  weight = 2,
  traits = MERGES,
  function(run)
    local all = run.func:find(reduces)
    if #all < 2 then return end
    run:apply("merge_siblings", one_of(run.func, all, all, pick(all) + pick(all)))
  end,
}

M.reduce_online = {
  weight = 5,
  traits = ANYTHING,
  function(run)
    local sums = match.dependent_sum() | "linalg.softmax"
    local op = subject(run, chance(0.7) and sums or match.producer(sums))
    run:apply("reduce_online", op, one_of(1, 2, 2, 3, 4, 5, 16))
  end,
}

M.pad = {
  weight = 5,
  function(run)
    local op = subject(run, structured)
    local options = { value = maybe(0.15, one_of(0, 0, 1, -1)) }
    if op then run:apply("pad", op, sizes_for(loops_of(op), 0.3), options) end
  end,
}

M.pack_operand = {
  weight = 4,
  traits = IMITATES,
  function(run)
    local op, loop = op_in_loop(run, structured & ~match.any("linalg.fill"))
    if not op then return end
    local operand = math.random(#op[1]:operands())
    local uses = op[1]:maps()[operand].uses
    local used = filter(map(loops_of(op), name_of), function(name) return uses[name] end)
    run:apply("pack_operand", op, operand, {
      at = maybe(0.75, chance(0.8) and loop or run.func),
      order = #used > 0 and maybe(0.4, draw.shuffled(draw.some(used, 0.5))) or nil,
      first = maybe(0.3, op[1]:parent("scf.for")[1]),
    })
  end,
}

---Tiles the op until its vectors are small. Returns sizes that cover it, or nil if that fails.
local function shrink(run, op)
  local sizes, cover, lanes = {}, {}, 1
  for _, loop in ipairs(draw.shuffled(loops_of(op))) do
    local size = loop.bound
    if not size or size * lanes > MOST_LANES / 3 then
      size = lanes > 8 and 1 or lanes == 1 and chance(0.2) and 16 or one_of(1, 2, 3, 4, 4, 8)
      sizes[loop.name] = size
    end
    cover[loop.name] = math.max(1, size + (lanes < 8 and one_of(0, 0, 1, 3) or 0))
    lanes = lanes * cover[loop.name]
  end
  return (not next(sizes) or run:apply("tile", op, sizes)) and cover or nil
end

local function is_small(op)
  local lanes = 1
  for _, loop in ipairs(loops_of(op)) do
    lanes = lanes * (loop.bound or 1)
  end
  return lanes <= MOST_LANES
end

local function vectorize(run, op)
  local cover = op and #op > 0 and shrink(run, op)
  if not cover then return end
  if chance(0.2) then run:apply("peel", op:parent(any_loop)) end
  if op:is(is_small) then run:apply("vectorize", op, next(cover) and maybe(0.3, cover)) end
end

M.vectorize = {
  weight = 20,
  function(run) vectorize(run, subject(run, chance(0.1) and "tensor.pad" or structured)) end,
}

M.peel = {
  weight = 4,
  function(run)
    local options = chance(0.3) and { front = math.random(2) }
      or { along = maybe(0.2, one_of("d0", "d1")) }
    run:apply("peel", some_loop(run, any_loop), options)
  end,
}

M.unroll = {
  weight = 3,
  function(run)
    local loop = some_loop(run, "scf.for")
    if loop and #loop > 8 then loop = loop[1] end -- A nest grows by a power of its depth.
    local few = loop and #loop == 1 and loop:is("scf.for") and (loop:loops()[1].size or 0) <= 6
    run:apply("unroll", loop, not (few and chance(0.4)) and math.random(4) or nil)
  end,
}

---A loop that has another in it.
local function some_nest(run)
  local nest = "scf.for" & match.contains(any_loop)
  if chance(0.6) or #run.func:find(nest) == 0 then
    local op = run:choose(nested)
    local sizes = op and sizes_for(loops_of(op), 0.8)
    local accepted, outer = run:apply("tile", op, sizes)
    if accepted and chance(0.3) then vectorize(run, op) end
    return accepted and outer or nil
  end
  return subject(run, nest)
end

M.unroll_and_jam = {
  weight = 5,
  function(run) run:apply("unroll_and_jam", some_nest(run), one_of(1, 2, 2, 2, 3)) end,
}

M.coalesce = {
  weight = 3,
  traits = MERGES,
  function(run)
    local loop = chance(0.2) and run:choose("scf.forall") or some_nest(run)
    run:apply("coalesce", loop, { depth = maybe(0.3, math.random(3)) })
  end,
}

M.parallelize = {
  weight = 3,
  function(run) run:apply("parallelize", some_loop(run, "scf.for")) end,
}

M.map = {
  weight = 3,
  function(run)
    local op = run:choose(structured)
    for _, group in ipairs(draw.some({ "blocks", "warps", "threads" }, 0.6)) do
      local _, loop = tile(run, "tile", op, { parallel = true })
      run:apply("map", loop, group, { cyclic = maybe(0.7, true) })
    end
  end,
}

M.reduce_across = {
  weight = 3,
  traits = IMITATES,
  function(run)
    local op, loop = reduction_and_loop(run)
    if not op then return end
    if chance(0.7) then
      local _, groups = tile(run, "tile", op, { parallel = true })
      run:apply("map", groups, one_of("blocks", "warps"), { cyclic = true })
    end
    local accepted, _, _, threads, init =
      run:apply("reduce_across", op, loop, one_of(1, 2, 3, 8, 32, 40), { run = one_of(1, 1, 2, 3) })
    if accepted and chance(0.5) then run:apply("fuse_into", init, threads) end
  end,
}

M.fuse_with = {
  weight = 8,
  traits = MERGES,
  function(run)
    if chance(0.1) then
      local other = run:choose(any_loop)
      return other and run:apply("fuse_with", run:choose(any_loop), other)
    end
    -- Two ops side by side, tiled alike along loops of one extent.
    local a = pick(run.func:find(structured))
    local along = a and pick(chance(0.9) and of_kind(loops_of(a), "parallel") or loops_of(a))
    if not along then return end
    local function alike(op)
      return filter(loops_of(op), function(loop) return loop.size == along.size end)
    end
    local b = pick(
      (a:parent():find(structured) - a):filter(
        function(op) return op:parent() == a:parent() and #alike(op) > 0 end
      )
    )
    if not b then return end
    local size, options = math.random(4), { parallel = maybe(0.3, true) }
    local same = chance(0.7)
      and pick(filter(alike(b), function(loop) return loop.name == along.name end))
    local second_sizes = { [(same or pick(alike(b))).name] = size }
    run:watch(b)
    local _, first = run:apply("tile", a, { [along.name] = size }, options)
    local _, second = run:apply("tile", b, second_sizes, options)
    if first and second then run:apply("fuse_with", first, second) end
  end,
}

M.split_at = {
  weight = 3,
  function(run)
    local op = subject(run, structured)
    local loop = op and pick(loops_of(op))
    if loop then run:apply("split_at", op, loop.name, math.random(6)) end
  end,
}

M.specialize = {
  weight = 4,
  function(run)
    local function dynamic_loops(op)
      return filter(loops_of(op), function(loop) return not loop.size end)
    end
    local op = subject(run, structured & function(h) return #dynamic_loops(h) > 0 end)
    local loop = op and pick(dynamic_loops(op))
    local sizes = draw.shuffled(draw.some({ 0, 1, 2, 3, 4, 8 }, 0.15))
    if loop then run:apply("specialize", op, loop.name, sizes) end
  end,
}

M.fuse_elementwise = {
  weight = 8,
  traits = MERGES,
  function(run)
    local feeds = match.elementwise() & match.users(1, 3)
    local op = chance(0.2) and run.func
      or subject(run, structured & (match.input(1, feeds) | match.input(2, feeds)))
    run:apply(
      "fuse_elementwise",
      op,
      { only = maybe(0.15, "linalg.generic"), into = maybe(0.15, match.elementwise()) }
    )
  end,
}

M.interchange = {
  weight = 3,
  function(run)
    local op = subject(run, nested)
    local order = op and draw.shuffled(draw.some(map(loops_of(op), name_of), 0.7))
    if op then run:apply("interchange", op, order) end
  end,
}

M.collapse_loops = {
  weight = 5,
  function(run)
    local op = subject(run, nested)
    local names = op and map(loops_of(op), name_of) or {}
    if #names < 2 or chance(0.4) then return run:apply("collapse_loops", op) end
    local first = math.random(#names - 1)
    local group =
      { table.unpack(names, first, math.random(first + 1, math.min(#names, first + 2))) }
    run:apply("collapse_loops", op, chance(0.9) and group or draw.shuffled(group))
  end,
}

M.drop_unit_dims = {
  weight = 3,
  function(run)
    local op = subject(run, structured)
    local loop = op and chance(0.6) and pick(loops_of(op))
    if loop then run:apply("tile", op, { [loop.name] = 1 }) end
    run:apply("drop_unit_dims", op)
  end,
}

---Tiles the parallel loops by these sizes, or by 1, and maps them.
local function map_tiles(run, op, group, sizes)
  local all = {}
  for _, loop in ipairs(of_kind(loops_of(op), "parallel")) do
    all[loop.name] = sizes[loop.role] or 1
  end
  local _, loop = run:apply("tile", op, all, { parallel = true })
  local band = group == "blocks" and maybe(0.3, math.random(3)) or nil
  run:apply("map", loop, group, { cyclic = true, band = band })
end

local function promote(run, op, operand)
  local options = one_of({}, { swizzle = true }, { swizzle = true }, { padding = one_of(1, 4, 8) })
  local along = #op > 0 and op[1]:is(structured) and (op[1]:maps()[operand] or {}).loops
  options.order = along and #along > 0 and maybe(0.15, { pick(along) or nil }) or nil
  run:apply("promote", op, operand, options)
end

---Gives an op to blocks, and walks its last reduction loop in slabs that it promotes and pipelines.
local function stage(run, op, size, depth, finish)
  map_tiles(run, op, chance(0.9) and "blocks" or "warps", { m = size, n = size, b = 1 })
  local sums = of_kind(loops_of(op), "reduction")
  local slab, multiples = {}, {}
  for i, loop in ipairs(sums) do
    slab[loop.name] = i == #sums and depth or 1
  end
  for _, loop in ipairs(loops_of(op)) do
    multiples[loop.name] = slab[loop.name] or (loop.role == "m" or loop.role == "n") and size or nil
  end
  if chance(0.7) then run:apply("pad", op, multiples) end
  if chance(0.5) then promote(run, op, #op[1]:operands()) end
  local loops = { select(2, run:apply("tile", op, slab)) }
  for operand = 1, #op[1]:inputs() do
    if chance(0.85) then promote(run, op, operand) end
  end
  finish()
  if chance(0.7) then run:apply("pipeline", loops[#loops], { depth = math.random(3) }) end
end

M.promote = {
  weight = 2,
  traits = IMITATES,
  function(run)
    local op = run.on_gpu and run:choose(structured)
    if not op then return end
    if chance(0.3) then return promote(run, op, math.random(3)) end
    op = op[1]
    stage(run, op, one_of(2, 4, 8), one_of(1, 2, 4), function()
      map_tiles(run, op, "threads", { m = math.random(2), n = one_of(1, 2, 4) })
      if chance(0.6) then run:apply("vectorize", op) end
    end)
  end,
}

M.mma = {
  weight = 1,
  function(run)
    local op = run.on_gpu and subject(run, match.contraction())
    if not op or not op:is(structured) then return end
    op = op[1]
    stage(run, op, one_of(4, 16, 32), one_of(2, 3, 16, 32), function()
      map_tiles(run, op, "warps", { m = one_of(2, 16, 16), n = one_of(3, 8, 16) })
      run:apply("mma", op)
    end)
  end,
}

M.im2col = {
  weight = 16,
  traits = IMITATES,
  function(run) run:apply("im2col", subject(run, match.convolution())) end,
}

local sums_products = match.contraction() | match.convolution() | match.quantized_product()

local function widens(op)
  local input, result = op:inputs()[1], op:results()[1]
  return input and result and input:type().bytes < result:type().bytes or false
end

M.use_dot_product = {
  weight = 3,
  traits = IMITATES,
  function(run)
    local op = subject(run, sums_products & widens)
    if not op then return end
    local is_float = op[1]:is(sums_products) and op[1]:operands()[1]:type().float
    local form = is_float and "bf16" or one_of("s8s8", "u8u8", "u8s8", "s16s16")
    run:apply("use_dot_product", op, maybe(0.8, form))
  end,
}

M.convert_inputs = {
  weight = 12,
  traits = IMITATES,
  function(run) run:apply("convert_inputs", subject(run, structured & widens)) end,
}

M.pack = {
  weight = 4,
  traits = IMITATES,
  function(run)
    local op = subject(run, structured)
    if not op then return end
    local loops = loops_of(op)
    local sizes = sizes_for(loops, #loops > 3 and 0.1 or 0.4)
    local function order(list)
      return #list > 0 and maybe(0.3, draw.shuffled(map(list, name_of))) or nil
    end
    local packed = filter(loops, function(loop) return sizes[loop.name] end)
    run:apply("pack", op, sizes, { outer = order(draw.some(loops, 0.6)), inner = order(packed) })
  end,
}

-- Rewrites are trusted, so these are true. Each has the ops that it suits.
local REWRITES = {
  { structured | composite, function(op, b) return b:clone(op) end },
  {
    match.any("arith.addf", "arith.mulf", "arith.addi", "arith.muli", "arith.maximumf"),
    function(op, b) return b:op(op:name(), { op:operands()[2], op:operands()[1] }) end,
  },
  {
    match.any("arith.subf"),
    function(op, b)
      return b:op("arith.addf", { op:operands()[1], b:op("arith.negf", op:operands()[2]) })
    end,
  },
  {
    structured & function(op) return op:inits()[1]:type().kind == "tensor" end,
    function(op, b)
      local maps = map(op:maps(), function(record) return record.text end)
      return b:generic(
        op:inputs(),
        op:inits(),
        maps,
        function(args) return b:clone_body(op, args) end
      )
    end,
  },
}

M.rewrite = {
  weight = 4,
  traits = MERGES,
  function(run)
    local rule, ending = pick(REWRITES), math.random(8)
    run:apply("rewrite", run:choose(rule[1]), function(op, b)
      local values = rule[2](op, b)
      if ending == 1 then kiln.refuse("on purpose") end
      return ending > 2 and values or nil
    end)
  end,
}

---An op that reads tensors in a sequential loop, and that loop.
local function reader_in_loop(run)
  local op = run:choose(structured & ~match.any("linalg.fill"))
  if op and #op[1]:parent("scf.for") == 0 then tile(run, "tile", op, {}) end
  local loop = op and #op > 0 and #op[1]:inputs() > 0 and op[1]:parent("scf.for")
  if not loop or #loop == 0 then return end
  if chance(0.3) and #loop:parent("scf.for") > 0 then loop = loop:parent("scf.for") end
  run:watch(loop)
  return op, loop, math.random(#op[1]:inputs())
end

M.prefetch = {
  weight = 3,
  function(run)
    local op, loop, input = reader_in_loop(run)
    if not op then return end
    local outer = loop:parent(match.any("scf.for", "scf.forall"))
    run:apply("prefetch", op, input, {
      at = maybe(0.7, chance(0.4) and loop + outer or loop),
      distance = maybe(0.5, math.random(4)),
      over = maybe(0.3, op[1]:parent("scf.for")),
    })
  end,
}

M.multi_buffer = {
  weight = 4,
  traits = IMITATES,
  function(run)
    local op, loop, input = reader_in_loop(run)
    if not op then return end
    local _, copy = run:apply("pack_operand", op, input, { at = maybe(0.6, loop) })
    if not copy or chance(0.2) then copy = pick(loop:find(structured | "tensor.empty")) end
    run:apply("multi_buffer", copy, math.random(3), { at = maybe(0.4, loop) })
  end,
}

M.pipeline = {
  weight = 5,
  function(run)
    local op, loop, input = reader_in_loop(run)
    if not op then return end
    local kind, early = math.random(4), nil
    if kind <= 2 then early = select(2, run:apply("pack_operand", op, input, { at = loop })) end
    if kind == 3 then vectorize(run, op) end
    if kind == 4 then early = pick(loop:find(structured | composite | "vector.transfer_read")) end
    if kind == 1 and chance(0.4) then run:apply("multi_buffer", early, math.random(3)) end
    early = early and #early > 0 and maybe(0.6, early) or nil
    run:apply("pipeline", loop, { depth = maybe(0.5, math.random(3)), early = early })
  end,
}

M.hoist = {
  weight = 6,
  traits = MERGES,
  function(run)
    local loop = some_loop(run, any_loop)
    if not loop then return end
    local op = chance(0.5) and pick(loop:find(chance(0.5) and structured | composite or nil))
    if op then return run:apply("hoist", op, maybe(0.5, loop[1])) end
    run:apply("hoist", chance(0.5) and loop or run.func)
  end,
}

M.decompose = {
  weight = 7,
  traits = IMITATES,
  function(run) run:apply("decompose", subject(run, composite)) end,
}

M.generalize = {
  weight = 3,
  function(run) run:apply("generalize", subject(run, named)) end,
}

local function clean_up(name)
  return function(run) run:apply(name, chance(0.25) and run:choose(any_loop) or run.func) end
end
M.cse = { weight = 3, traits = MERGES, clean_up("cse") }
M.canonicalize = { weight = 3, traits = MERGES, clean_up("canonicalize") }

---A step on the whole function, if that has such an op.
local function if_there_is(what, name)
  local function generate(run)
    if #run.func:find(what) > 0 then run:apply(name, run.func) end
  end
  return { weight = 3, traits = ANYTHING, generate }
end
local function is_tensor(op) return op:results()[1]:type().kind == "tensor" end
M.fold_constants = if_there_is(match.all("arith.constant", is_tensor), "fold_constants")
M.propagate_reshapes = if_there_is(reshape, "propagate_reshapes")
M.sink_reshapes = if_there_is(reshape, "sink_reshapes")

M.absorb_reshapes = {
  weight = 3,
  traits = ANYTHING,
  function(run)
    if #run.func:find(reshape) > 0 then run:apply("absorb_reshapes", run.func:find(structured)) end
  end,
}

---Some of the ops that stand directly in the function.
local function some_ops(run)
  local ops = run.func
    :find(structured | composite)
    :filter(function(op) return op:parent() == run.func end)
  local some = draw.some(ops, 0.5)
  return some[1] and some[1]:union(table.unpack(some))
end

M.group = {
  weight = 5,
  function(run) run:apply("group", some_ops(run), maybe(0.3, "named")) end,
}

M.separate = {
  weight = 7,
  function(run) run:apply("separate", some_ops(run), maybe(0.3, some_ops(run))) end,
}

M.bufferize = {
  weight = 2,
  traits = ANYTHING,
  function(run) run:apply("bufferize", run.func) end,
}

return M
