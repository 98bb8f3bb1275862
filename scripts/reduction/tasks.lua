-- Shares a reduction out among threads. Tasks depend on the shape alone, so no result depends on
-- the number of threads.
local kiln = require "kiln"
local chain = require "kiln.reduction.chain"
local fusion = require "kiln.fusion"
local layout = require "kiln.reduction.layout"
local shapes = require "kiln.shapes"
local vectors = require "kiln.reduction.vectors"

local M = {}

local ENOUGH_STRIPS = 8 -- With fewer, each strip of columns is halved at least.
local REREAD_SHARE = 4 -- The grain is this much smaller for rows that should stay in the L1 cache.
local SHORT_ROW_VECTORS = 16 -- Rows of no more may go a lane each.

-- Blocks of a reduction loop
local BLOCK_GRAINS = 4 -- The least work in one.
local SHORTEST_RUN, FEWEST_ROWS = 1024, 64 -- Its least length: along the data, and across it.
local MOST_BLOCKS, DYNAMIC_BLOCKS = 64, 16 -- The second is for a loop without a bound.
local BLOCKS_BEATING_TWO_STRIPS = 32

local match = kiln.match

---Whether each element of both inputs is used many times, unlike in a dot product or a matvec.
---@param op kiln.Handle
---@return boolean
local function reuses_inputs(op)
  local maps, count = op:maps(), #op:loops()
  return #maps[1].loops < count and #maps[2].loops < count
end

local neighbour = match.structured() & ~(match.contraction() & reuses_inputs) & ~match.convolution()

---@return integer # About how many elements a task reads.
local function grain()
  return kiln.param("reduction_grain", { 16384, 4096, 65536 })
end

---The first elementwise op whose result the op reads once, and others read too.
---@param op kiln.Handle
---@return kiln.Handle? producer
---@return (string|false)[] # The op's loop along each dimension of that result.
local function shared_producer(op)
  for i = 1, #op:inputs() do
    local producer, read = op:producer(i), op:maps()[i]
    local is_beside = #producer == 1 and producer:parent() == op:parent()
    local is_read_once = read.projection and #read.loops == #op:loops()
    if is_beside and is_read_once and producer:is(fusion.computes) and producer:users() ~= op then
      return producer, read.loops
    end
  end
  return nil, {}
end

---If the op reads an elementwise result that others use too, makes the tasks from that producer, so
---that each row is reduced while it is in the cache.
---@param op kiln.Handle
---@param sizes kiln.NamedSizes # Of the op's tasks.
function M.from_shared_producer(op, sizes)
  local lead, read = shared_producer(op)
  if not lead then return kiln.refuse("it has no shared producer", op) end
  local producers, lead_sizes = fusion.producers(lead), {}
  for dim, name in ipairs(lead:maps()[#lead:inputs() + 1].loops) do
    if name then lead_sizes[name] = sizes[read[dim]] end
  end
  local tasks = lead:tile(lead_sizes, { parallel = true })
  if not tasks then kiln.refuse("its shared producer would be a single task", op) end
  fusion.fuse(producers, tasks)
  fusion.fuse_consumers(tasks, neighbour)
  if op:parent("scf.forall") ~= tasks then kiln.refuse("it cannot join those tasks", op) end
end

---Tile sizes for tasks that each compute some of the results.
---@param op kiln.Handle
---@param target kiln.Target
---@param rows? integer # How many rows belong together, where the data lies along them.
---@return kiln.NamedSizes # Empty if there would be just one task.
function M.result_sizes(op, target, rows)
  local across, multiples = layout.across(op), {}
  if across and layout.along(op) then
    multiples[across.name] = rows
  elseif across then
    -- A task reads a run of each row, which must be long enough for the prefetcher to get going.
    local lanes = shapes.lanes(op, target)
    local run = kiln.param("column_run_bytes", { 8192, 2048, 32768 }) // target.vector_bytes * lanes
    local strips = shapes.points(op) / math.max(layout.terms(op) * shapes.extent(across), 1)
    if strips < ENOUGH_STRIPS then run = math.min(run, shapes.extent(across) // 2) end
    multiples[across.name] = shapes.round_up(math.max(run, 1), vectors.COLUMN_VECTORS * lanes)
  end
  local is_reread = layout.along(op) and not shapes.fits(op, grain()) and chain.follows(op)
  return shapes.task_sizes(op, is_reread and grain() // REREAD_SHARE or grain(), multiples)
end

---Gives each task some of the results, unless the op is small or in a task already. The op takes
---along its producers, and the elementwise ops and reductions that follow it on the same rows, such
---as the rest of a softmax.
---@param op kiln.Handle
---@param target kiln.Target
---@param rows? integer # As for `result_sizes`.
function M.by_results(op, target, rows)
  if #op:parent("scf.forall") > 0 then return end
  local producers, sizes = fusion.producers(op), M.result_sizes(op, target, rows)
  if kiln.try(M.from_shared_producer, op, sizes) then return end
  local tasks = op:tile(sizes, { parallel = true })
  if not tasks then return end
  fusion.fuse(producers, tasks)
  fusion.fuse_consumers(tasks, neighbour)
end

---How many blocks of its longest reduction loop are worth a task each.
---@param op kiln.Handle
---@return integer
function M.block_count(op)
  local longest, along = layout.longest(op), layout.along(op)
  if not longest.bound then return DYNAMIC_BLOCKS end
  local shortest = along and along.name == longest.name and SHORTEST_RUN or FEWEST_ROWS
  local worthwhile = shapes.points(op) / (BLOCK_GRAINS * grain())
  return math.floor(math.min(worthwhile, longest.bound // shortest, MOST_BLOCKS))
end

---Gives each task a block of the longest reduction loop, and merges their results in a fixed order.
---@param op kiln.Handle
---@param target kiln.Target
---@param count integer
function M.by_blocks(op, target, count)
  local producers = fusion.producers(op)
  local loop = layout.longest(op)
  local _, merge, tasks, init = op:split_reduction(loop.name, count, { parallel = true })
  producers[#producers + 1] = init
  fusion.fuse(producers, tasks)
  kiln.try(vectors.by_layout, merge, target)
end

---Whether there are too few results to keep threads busy: one task's worth, or two strips of a tall
---matrix.
---@param op kiln.Handle
---@param target kiln.Target
---@return boolean
function M.needs_blocks(op, target)
  if #op:parent("scf.forall") > 0 then return false end
  local loops, count = op:loops(), 1.0
  for name, size in pairs(M.result_sizes(op, target)) do
    count = count * (loops[name].bound and math.ceil(loops[name].bound / size) or math.huge)
  end
  if count == 1 then return M.block_count(op) >= 2 end
  return count == 2 and not layout.along(op) and M.block_count(op) >= BLOCKS_BEATING_TWO_STRIPS
end

---Makes tasks by results if there are enough of them, and else by blocks.
---@param op kiln.Handle
---@param target kiln.Target
function M.by_either(op, target)
  if M.needs_blocks(op, target) then return M.by_blocks(op, target, M.block_count(op)) end
  local lanes = shapes.lanes(op, target)
  M.by_results(op, target, layout.is_within(op, SHORT_ROW_VECTORS * lanes) and lanes or nil)
end

return M
