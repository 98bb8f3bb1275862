-- Schedules the ops that a warp or a block has been given: each is shared out among its threads.
local kiln = require "kiln"
local handles = require "kiln.handles"
local layout = require "kiln.reduction.layout"
local shapes = require "kiln.shapes"
local threads = require "kiln.gpu.threads"

local M = {}

local LOADS_IN_FLIGHT, WIDE_LOADS_IN_FLIGHT = 8, 4 -- By which a thread's loop is unrolled.
local FEWEST_ROWS = 4 -- That are worth a thread's partial result for a column.

local leaves = kiln.match.any("tensor.parallel_insert_slice", "func.return")

---The shared memory that a block may fill, and still leave room for other blocks.
---@param target kiln.Target
---@return integer
function M.budget(target)
  return target.shared_bytes // 4
end

---The parallel loop along which a reduction's data lies, if that is too long for one thread.
---@param op kiln.Handle
---@return kiln.LoopInfo?
function M.columns(op)
  local across = not layout.along(op) and layout.across(op) or nil
  return across and shapes.extent(across) > threads.UNROLLED and across or nil
end

---The reduction loop that threads take in turn: that of the data, unless it is short.
---@param op kiln.Handle
---@param target kiln.Target
---@return kiln.LoopInfo loop
---@return integer run # How many of its elements a thread can load at once.
function M.shared_loop(op, target)
  local along, longest = layout.along(op), layout.longest(op)
  if along and (along.name == longest.name or shapes.extent(along) >= target.warp_size // 2) then
    return along, threads.run(op, along, target)
  end
  return longest, 1
end

---Spares a merge the wait for an init that was just filled in global memory.
---@param merge kiln.Handle
local function start_on_chip(merge)
  for i, result in ipairs(merge:results()) do
    local operand = #merge:inputs() + i
    if #result:users(leaves) > 0 and merge:producer(operand):is("linalg.fill") then
      kiln.try(merge.pack_operand, merge, operand)
    end
  end
end

---Reduces rows: the threads take runs of each in turn, and merge by shuffles.
---@param op kiln.Handle
---@param target kiln.Target
---@param count integer # Of the group's threads.
---@param run? integer # The longest aligned run, if the op's own sizes do not show it.
local function along_rows(op, target, count, run)
  local loop, own_run = M.shared_loop(op, target)
  local bytes = 0
  for _, result in ipairs(op:results()) do
    bytes = bytes + threads.results(op) * result:type().bytes
  end
  while count > target.warp_size and count * bytes > M.budget(target) / 2 do
    count = count // 2
  end
  run = run or own_run
  while run > 1 and count * run >= 2 * shapes.extent(loop) do
    run = run // 2
  end
  local partial, merge, team, init = op:reduce_across(loop.name, count, { run = run })
  start_on_chip(merge)
  local chunks = partial:parent()
  local is_light = shapes.fits(partial, threads.UNROLLED // 2)
  init:fuse_into(team)
  chunks:peel()
  threads.compute_all(team)
  if is_light and shapes.extent(loop) > count * run then
    chunks[1]:unroll(run == 1 and LOADS_IN_FLIGHT or WIDE_LOADS_IN_FLIGHT)
  end
end

---Makes one parallel loop over the blocks of a split and the tiles of its results.
---@param op kiln.Handle
---@param loop string # The reduction loop.
---@param count integer # Of its blocks.
---@param multiple integer # What their length is a multiple of.
---@param sizes kiln.NamedSizes # Of the tiles.
---@return kiln.Handle # The parallel loop.
function M.split(op, loop, count, multiple, sizes)
  local options = { parallel = true, multiple = multiple }
  local _, _, blocks, init = op:split_reduction(loop, count, options)
  local across = layout.across(op)
  local tiles = threads.tile(op, sizes, across and across.name)
  init:fuse_into(tiles or blocks)
  if tiles then blocks:coalesce({ depth = 2 }) end
  return blocks
end

---Reduces columns: neighbouring threads take neighbouring ones, and the rows are divided among the
---threads that are left over. Their partial results meet in shared memory.
---@param op kiln.Handle
---@param target kiln.Target
---@param count integer
---@param run? integer
local function down_columns(op, target, count, run)
  local across, loop = assert(M.columns(op)), layout.longest(op)
  run = run or threads.run(op, across, target)
  local busy = math.ceil(threads.results(op) / run)
  local parts = math.min(count // math.max(busy, 1), shapes.extent(loop) // FEWEST_ROWS)
  if parts < 2 then kiln.refuse("its results alone keep the threads busy", op) end
  local team = M.split(op, loop.name, parts, 1, { [across.name] = run })
  threads.map(team)
  threads.compute_all(team)
end

---Shares out a reduction, whose order may change, among the `count` threads of its group.
---@param op kiln.Handle
---@param target kiln.Target
---@param count integer
---@param run? integer # The longest aligned run, if the op's own sizes do not show it.
function M.reduce(op, target, count, run)
  if not M.columns(op) then return along_rows(op, target, count, run) end
  if not kiln.try(down_columns, op, target, count, run) then threads.spread(op, target) end
end

---@param op kiln.Handle
---@return boolean # Whether it is a reduction whose rounding depends on its order.
local function rounds(op)
  local combiners = op:is(kiln.match.reduction()) and op:combiners()
  return combiners and combiners[1].reorders or false
end

---A row that is divided by a sum, which the threads have reordered anyway, shares its reciprocal.
---@param op kiln.Handle
local function share_reciprocal(op)
  local along = shapes.result_loop(op)
  if along and shapes.extent(along) > threads.UNROLLED and #op:producers(rounds) > 0 then
    kiln.try(op.share_reciprocal, op, along.name)
  end
end

---Schedules all that is still waiting in a loop of warps or blocks.
---@param loop kiln.Handle
---@param target kiln.Target
---@param count? integer # Of each group's threads. Without it, no reduction loop is shared out.
function M.finish(loop, target, count)
  for _, op in ipairs(count and loop:find(threads.waiting & threads.reduces) or {}) do
    local is_long = not layout.is_within(op, threads.UNROLLED)
    if is_long and layout.may_reorder(op, target) then kiln.try(M.reduce, op, target, count) end
  end
  for op in handles.last_first(loop:find(threads.waiting), threads.waiting) do
    share_reciprocal(op)
    kiln.try(threads.spread, op, target)
  end
end

return M
