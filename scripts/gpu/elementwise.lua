-- A GPU's strategies for an op without a reduction loop.
local bodies = require "kiln.gpu.bodies"
local fusion = require "kiln.fusion"
local shapes = require "kiln.shapes"
local threads = require "kiln.gpu.threads"

local M = {}

---The loop along which a large input lies, if that is not the result's.
---@param op kiln.Handle
---@param along kiln.LoopInfo
---@return kiln.LoopInfo?
local function loop_across(op, along)
  local maps, loops = op:maps(), op:loops()
  for i = 1, #op:inputs() do
    local name = maps[i].projection and maps[i].uses[along.name] and maps[i].contiguous
    if name and name ~= along.name and shapes.extent(loops[name]) >= 8 then return loops[name] end
  end
  return nil
end

---A warp takes a tile whose rows are whole sectors in both directions, and each of its threads
---transposes a square of that in registers.
---@param op kiln.Handle
---@param along kiln.LoopInfo
---@param across kiln.LoopInfo
---@param target kiln.Target
local function transpose(op, along, across, target)
  local producers = fusion.producers(op)
  local wide = math.min(threads.lanes(op, along, target), 4)
  local tall = math.min(threads.lanes(op, across, target), 4)
  local warps = assert(threads.tile(op, { [along.name] = 8 * wide, [across.name] = 4 * tall }))
  local team = assert(threads.tile(op, { [along.name] = wide, [across.name] = tall }))
  warps:map("warps")
  team:map("threads")
  fusion.fuse(producers, warps, team)
  threads.compute_all(team)
end

---Gives an op that is in no launch yet one of its own.
---@param op kiln.Handle
---@param target kiln.Target
---@return string # The name of the strategy.
function M.schedule(op, target)
  local along = shapes.result_loop(op)
  if along and threads.run(op, along, target) < threads.lanes(op, along, target) then
    bodies.flatten(op)
    along = shapes.result_loop(op)
  end
  local across = along and shapes.extent(along) >= 8 and loop_across(op, along)
  if along and across and #threads.parallel_loops(op) == #op:loops() then
    transpose(op, along, across, target)
    return "elementwise.transpose"
  end
  threads.spread(op, target)
  return "elementwise"
end

return M
