-- Shares a reduction out among threads. Tasks depend on the shape alone, so no result depends on
-- the number of threads.
local kiln = require "kiln"
local chain = require "kiln.reduction.chain"
local fusion = require "kiln.fusion"
local layout = require "kiln.reduction.layout"
local shapes = require "kiln.shapes"
local vectors = require "kiln.reduction.vectors"

local M = {}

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

---If the op reads an elementwise result that others use too, makes the tasks from that producer, so
---that each row is reduced while it is in the cache.
---@param op kiln.Handle
---@param sizes kiln.NamedSizes # Of the op's tasks.
function M.from_shared_producer(op, sizes)
  for i = 1, #op:inputs() do
    local lead, read = op:producer(i), op:maps()[i]
    if #lead == 1 and lead:is(match.elementwise() & match.none("linalg.fill"))
        and lead:users() ~= op and lead:parent() == op:parent()
        and read.projection and #read.loops == #op:loops() then
      local written, lead_sizes = lead:maps()[#lead:inputs() + 1], {}
      for dim, name in ipairs(written.loops) do
        if name then lead_sizes[name] = sizes[read.loops[dim]] end
      end
      local producers = fusion.producers(lead)
      local tasks = lead:tile(lead_sizes, { parallel = true })
      if tasks then
        fusion.fuse(producers, tasks)
        fusion.fuse_consumers(tasks, neighbour)
        if op:parent("scf.forall") == tasks then return end
      end
      break
    end
  end
  kiln.refuse("it has no shared producer whose tasks it can join", op)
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
    if strips < 8 then run = math.min(run, shapes.extent(across) // 2) end
    multiples[across.name] = shapes.round_up(math.max(run, 1), 4 * lanes)
  end
  -- Rows that are read again should still be in the L1 cache.
  local is_reread = layout.along(op) and not shapes.fits(op, grain()) and chain.follows(op)
  return shapes.task_sizes(op, is_reread and grain() // 4 or grain(), multiples)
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
  if not longest.bound then return 16 end
  local shortest = along and along.name == longest.name and 1024 or 64
  return math.floor(math.min(shapes.points(op) / (4 * grain()), longest.bound // shortest, 64))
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
  return count == 2 and not layout.along(op) and M.block_count(op) >= 32
end

---Makes tasks by results if there are enough of them, and else by blocks.
---@param op kiln.Handle
---@param target kiln.Target
function M.by_either(op, target)
  if M.needs_blocks(op, target) then return M.by_blocks(op, target, M.block_count(op)) end
  local lanes = shapes.lanes(op, target)
  M.by_results(op, target, layout.is_within(op, 16 * lanes) and lanes or nil)
end

return M
