-- The ways to make vector code of a reduction, on the thread that it is on. Each takes along the
-- producers that only this op needs.
local kiln = require "kiln"
local chain = require "kiln.reduction.chain"
local elementwise = require "kiln.elementwise"
local fusion = require "kiln.fusion"
local handles = require "kiln.handles"
local layout = require "kiln.reduction.layout"
local shapes = require "kiln.shapes"

local M = {}

---The vectors of results that a step down the columns takes.
M.COLUMN_VECTORS = 4

-- Lengths of rows, in vectors.
local TINY_ROW = 4 -- Most of the work on it is folding its lanes.
local SHORT_ROW = 16 -- Folding, or starting a loop, is still a large share.
local SEARCHED_ROW = 1024 -- An argmax over a longer one takes two passes.
local SHORTEST_FOLDED = 4 -- In elements. A shorter row costs less to transpose than to fold.

local ACCUMULATORS = 4 -- Vectors of partial results that hide a combiner's latency,
local SHARED_ACCUMULATORS = 2 -- and those for each of several streams or results.
local STREAMS = 4 -- Parts of a long row, or long rows, that are read side by side.
local STREAMED_L1_SIZES = 4 -- The length from which a row is read in parts.
local MANY_ROWS = 32
local MOST_ROWS = 16 -- In a group.
local PREFETCH_LINES = 96 -- How far ahead.
local LONGEST_TREE = 1 << 30 -- The terms that a tree over a loop without a bound has levels for.

local structured = kiln.match.structured()

---Tiles the op by each table of sizes in turn, and fuses its producers into the new loops.
---@param op kiln.Handle
---@param ... kiln.NamedSizes
---@return kiln.Handle[] # The loops, outermost first.
local function nest(op, ...)
  local producers, loops = fusion.producers(op), {}
  for _, sizes in ipairs({ ... }) do
    local made = { op:tile(sizes) }
    table.move(made, 1, #made, #loops + 1, loops)
  end
  fusion.fuse(producers, table.unpack(loops))
  return loops
end

---@param op kiln.Handle
---@return kiln.LoopInfo
local function require_along(op)
  return layout.along(op) or kiln.refuse("its data lies along no reduction loop", op)
end

---@param op kiln.Handle
---@return kiln.LoopInfo
local function require_across(op)
  return layout.across(op) or kiln.refuse("it has no parallel loop: there is just one row", op)
end

---Makes one loop of the innermost ones of a kind, if the data's rows are too short for vectors.
---@param op kiln.Handle
---@param target kiln.Target
---@param kind "parallel"|"reduction"
function M.flatten(op, target, kind)
  local group, lanes = layout.innermost(op, kind), shapes.lanes(op, target)
  local size = #group > 1 and op:loops()[group[#group]].size
  if not size or size >= (kind == "reduction" and SHORT_ROW or TINY_ROW) * lanes then return end
  for first = 1, #group - 1 do
    local is_flat = kiln.try(function()
      fusion.absorb(op)
      op:collapse_loops({ table.unpack(group, first) })
    end)
    if is_flat then return end
  end
end

---Prefetches those inputs that move from trip to trip.
---@param op kiln.Handle
---@param loop kiln.Handle
---@param distance integer
local function prefetch(op, loop, distance)
  for i = 1, #op:inputs() do
    kiln.try(op.prefetch, op, i, { at = loop, distance = distance })
  end
end

---How many steps of `vectors` vectors ahead a prefetch should be.
---@param target kiln.Target
---@param vectors number
---@return integer
local function steps_ahead(target, vectors)
  local usual = PREFETCH_LINES * target.cache_line
  local bytes = kiln.param("reduction_prefetch_bytes", { usual, 2048, 16384 })
  return math.max(math.floor(bytes / math.max(vectors, 1) / target.vector_bytes), 1)
end

---Tiles the parallel loops down to some rows, with whole groups apart from the last.
---@param op kiln.Handle
---@param rows integer
---@param ahead? integer # How many groups ahead to prefetch.
local function take_rows(op, rows, ahead)
  local block = rows > 1 and { [require_across(op).name] = rows } or {}
  local loops = nest(op, shapes.tile_sizes(op, "parallel", block))
  if rows == 1 or #loops == 0 then return end
  if ahead then prefetch(op, loops[#loops], ahead) end
  loops[#loops]:peel()
end

---Reduces into `width` partial results for each row, which hide the combiner's latency.
---@param op kiln.Handle
---@param width integer
---@param ahead? integer # How many chunks ahead to prefetch.
local function in_lanes(op, width, ahead)
  local along = require_along(op)
  -- The data is read in the order in which it lies: each long run is finished before the next.
  local is_long = shapes.extent(along) > width
  if is_long then nest(op, shapes.tile_sizes(op, "reduction", { [along.name] = 0 })) end
  local producers = fusion.producers(op)
  local partial, merge, chunks, init = op:split_reduction(along.name, width)
  fusion.fuse(producers, chunks, partial:tile(shapes.tile_sizes(partial, "reduction", {})))
  if ahead then prefetch(partial, chunks, ahead) end
  -- Unpeeled, the last chunk too gets the whole width, so the lanes stay in registers.
  handles.vectorize_each(chunks:find(structured))
  merge:vectorize()
  init:vectorize()
end

---@param op kiln.Handle
---@param target kiln.Target
---@param rows integer # How many rows to take at once.
---@param vectors integer # The most vectors that each of them gets.
local function rows_in_lanes(op, target, rows, vectors)
  local along, lanes = require_along(op), shapes.lanes(op, target)
  local width = math.min(lanes * vectors, shapes.round_up(math.max(shapes.extent(along), 1), lanes))
  local is_one_step = layout.is_within(op, width) and not layout.selects(op)
  -- Folding takes so many instructions for each load that the CPU does not look far enough ahead.
  local is_ahead = is_one_step and rows > 1
  take_rows(op, rows, is_ahead and steps_ahead(target, rows * layout.terms(op) / lanes) or nil)
  for _, part in ipairs(op) do
    if is_one_step then part:vectorize() else in_lanes(part, width) end
  end
end

---Reads the parts of each long row side by side: memory delivers several streams faster.
---@param op kiln.Handle
---@param target kiln.Target
local function in_streams(op, target)
  take_rows(op, 1)
  local producers = fusion.producers(op)
  local along = require_along(op)
  local _, merge, parts, init = op:split_reduction(along.name, STREAMS, { blocked = true })
  fusion.fuse(producers, parts)
  in_lanes(op, SHARED_ACCUMULATORS * shapes.lanes(op, target))
  parts:unroll_and_jam(STREAMS)
  merge:vectorize()
  init:vectorize()
end

---@param op kiln.Handle
---@param target kiln.Target
function M.lanes(op, target)
  M.flatten(op, target, "reduction")
  local length = require_along(op).size or 0
  local is_long = length * shapes.lane_bytes(op, target) >= STREAMED_L1_SIZES * target.l1_bytes
  if is_long and #layout.reductions(op) == 1 and kiln.try(in_streams, op, target) then return end
  rows_in_lanes(op, target, 1, kiln.param("reduction_vectors", { ACCUMULATORS, 2, 8 }))
end

---Short rows come in larger groups, since most of their work is the folding that they share.
---@param op kiln.Handle
---@param target kiln.Target
---@return integer rows # How many `rows` takes at once.
---@return integer vectors # The most vectors that each of them gets.
function M.row_group(op, target)
  local lanes = shapes.lanes(op, target)
  local rows = STREAMS
  local vectors = math.max(target.vector_registers // 4 // rows, 1) -- A quarter of the registers.
  if layout.is_within(op, TINY_ROW * lanes) and not layout.selects(op) then
    rows, vectors = math.min(lanes, MOST_ROWS), TINY_ROW
    if not layout.is_within(op, lanes) then rows = rows // 2 end
  end
  return kiln.param("reduction_rows", { math.max(rows, 2), 4, 8, 16 }), vectors
end

---@param op kiln.Handle
---@param target kiln.Target
function M.rows(op, target)
  M.flatten(op, target, "reduction")
  rows_in_lanes(op, target, M.row_group(op, target))
end

---Takes a block of results at once, each with one vector of partial results.
---@param op kiln.Handle
---@param target kiln.Target
---@param block kiln.NamedSizes # Of the parallel loops; one that is left out goes one by one.
function M.blocks(op, target, block)
  local loops = nest(op, shapes.tile_sizes(op, "parallel", block))
  for i = #loops, 1, -1 do
    loops[i]:peel()
  end
  for _, part in ipairs(op) do
    in_lanes(part, shapes.lanes(part, target))
  end
end

---@param op kiln.Handle
---@param target kiln.Target
function M.two_pass(op, target)
  local along, lanes = require_along(op), shapes.lanes(op, target)
  take_rows(op, 1)
  fusion.absorb(op)
  local block = kiln.param("search_block", { 64 * lanes, 16 * lanes, 256 * lanes })
  local first_pass = op:narrow_search(along.name, block)
  in_lanes(first_pass, ACCUMULATORS * lanes, steps_ahead(target, ACCUMULATORS))
  in_lanes(op, SHARED_ACCUMULATORS * lanes)
end

---Only an op that fits in one vector is worth making vector code of, one element at a time.
---@param op kiln.Handle
---@param target kiln.Target
function M.sequential(op, target)
  if shapes.fits(op, shapes.lanes(op, target)) then return op:vectorize() end
  local _, why = op:combiners()
  kiln.refuse(why or "its order must be kept, and it has no parallel loop for the lanes", op)
end

---Keeps one accumulator in each lane and adds to it in the op's own order, so it is exact.
---@param op kiln.Handle
---@param target kiln.Target
function M.columns(op, target)
  local across, lanes = require_across(op), shapes.lanes(op, target)
  local reductions = layout.reductions(op)
  -- A few rows at a time, each from end to end, are streams that the prefetcher can follow.
  local rows = { [reductions[#reductions].name] = kiln.param("column_rows", { 8, 4, 16 }) }
  local block = { [across.name] = layout.along(op) and lanes or M.COLUMN_VECTORS * lanes }
  local others = shapes.tile_sizes(op, "parallel", { [across.name] = 0 })
  local columns = { [across.name] = shapes.tile_sizes(op, "parallel", block)[across.name] }
  local loops = nest(op, others, shapes.tile_sizes(op, "reduction", rows), columns)
  if #loops == 0 then return op:vectorize() end
  if #loops > 1 then loops[#loops - 1]:peel() end
  elementwise.peel_and_vectorize(loops[#loops])
end

---Transposes squares of the data so that each lane holds a row, which it reduces in the op's own
---order, so it is exact.
---@param op kiln.Handle
---@param target kiln.Target
function M.transposed(op, target)
  local along, across = require_along(op), require_across(op)
  local side = math.min(shapes.lanes(op, target), shapes.WIDEST_SQUARE)
  local rows = nest(op, shapes.tile_sizes(op, "parallel", { [across.name] = side }))
  local steps = nest(op, shapes.tile_sizes(op, "reduction", { [along.name] = side }))
  local square = op
  for i, map in ipairs(op:maps()) do
    if i <= #op:inputs() and map.contiguous == along.name and map.uses[across.name] then
      square = square + op:pack_operand(i, { order = { along.name, across.name } })
    end
  end
  if #rows > 0 then rows[#rows]:peel() end
  if #steps > 0 then return elementwise.peel_and_vectorize(steps[#steps]) end
  square:vectorize()
end

---Whether several rows gain from going together: they are short, share an input, as in a matvec, or
---are many and come from beyond the L2 cache, which delivers several streams faster than one.
---@param op kiln.Handle
---@param across kiln.LoopInfo
---@param target kiln.Target
---@return boolean
local function rows_share_work(op, across, target)
  if shapes.extent(across) < STREAMS then return false end
  if layout.selects(op) or layout.is_within(op, SHORT_ROW * shapes.lanes(op, target)) then
    return true
  end
  local along, maps = require_along(op), op:maps()
  for i = 1, #op:inputs() do
    if maps[i].uses[along.name] and not maps[i].uses[across.name] then return true end
  end
  local is_distant = shapes.points(op) * shapes.lane_bytes(op, target) > 2 * target.l2_bytes
  return is_distant and shapes.extent(across) >= MANY_ROWS and not chain.follows(op)
end

---The name of the function here that suits the op's layout.
---@param op kiln.Handle
---@param target kiln.Target
---@return string
function M.pick(op, target)
  local along, across, lanes = layout.along(op), layout.across(op), shapes.lanes(op, target)
  if across and across.bound == 1 then across = nil end
  if not along then return across and "columns" or "sequential" end
  if not layout.may_reorder(op, target) then return across and "transposed" or "sequential" end
  local is_search = layout.selects(op) and #op:inits() == 2
  if is_search and not layout.is_within(op, SEARCHED_ROW * lanes) then return "two_pass" end
  if not across then return "lanes" end
  local shortest = layout.selects(op) and SHORT_ROW * lanes or SHORTEST_FOLDED
  if layout.terms(op) < shortest and shapes.extent(across) >= STREAMS then return "transposed" end
  return rows_share_work(op, across, target) and "rows" or "lanes"
end

---@param op kiln.Handle
---@param target kiln.Target
function M.by_layout(op, target)
  M[M.pick(op, target)](op, target)
end

---@param op kiln.Handle
---@param target kiln.Target
---@param loop kiln.LoopInfo
---@param fan_in integer
---@return integer[] # A tree over the loop in which each accumulator takes about `fan_in` terms.
local function fan_ins(op, target, loop, fan_in)
  local accumulators = layout.along(op) and ACCUMULATORS * shapes.lanes(op, target) or 1
  local terms_per_trip = math.max(layout.terms(op) / math.max(shapes.extent(loop), 1), 1)
  local levels = { math.max(math.floor(fan_in * accumulators / terms_per_trip), 1) }
  local span = levels[1] * fan_in
  while span < (loop.bound or LONGEST_TREE) do
    levels[#levels + 1], span = fan_in, span * fan_in
  end
  return levels
end

---Reduces as a tree, with leaves that go by the layout.
---@param op kiln.Handle
---@param target kiln.Target
---@param fan_in integer
function M.tree(op, target, fan_in)
  if fan_in < 2 then kiln.refuse("a tree needs a fan-in of 2 or more") end
  local loop = layout.longest(op)
  local levels = fan_ins(op, target, loop, fan_in)
  local has_long_rows = layout.along(op) and shapes.extent(loop) > levels[1]
  if has_long_rows then nest(op, shapes.tile_sizes(op, "parallel", {})) end
  local producers = fusion.producers(op)
  local _, merges, loops, fills = op:tree_reduction(loop.name, levels)
  fusion.fuse(producers, table.unpack(loops))
  M.by_layout(op, target)
  for _, helper in ipairs((merges + fills):filter(structured)) do
    elementwise.vectorize(helper, target)
  end
end

return M
