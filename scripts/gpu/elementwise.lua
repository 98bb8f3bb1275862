-- A GPU's strategies for an op without a reduction loop.
local kiln = require "kiln"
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
local function in_registers(op, along, across, target)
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

---A block reads a square of each such input along its rows into shared memory, padded so that its
---columns lie in different banks. That coalesces however the rows are aligned.
---@param op kiln.Handle
---@param along kiln.LoopInfo
---@param across kiln.LoopInfo
---@param target kiln.Target
local function in_shared_memory(op, along, across, target)
  local producers, side, room = fusion.producers(op), target.warp_size, target.shared_bytes // 4
  local blocks = assert(threads.tile(op, { [along.name] = side, [across.name] = side }))
  blocks:map("blocks", { threads = threads.BLOCK })
  for i, map in ipairs(op:maps()) do
    if i <= #op:inputs() and map.contiguous == across.name and map.uses[along.name] then
      local bytes = op:inputs()[i]:type().bytes
      room = room - side * side * bytes
      if room < 0 then kiln.refuse("its inputs do not fit in shared memory", op) end
      op:promote(i, { padding = math.max(4 // bytes, 1) })
    end
  end
  local team = assert(threads.tile(op, { [across.name] = side * side // threads.BLOCK }))
  team:map("threads")
  fusion.fuse(producers, blocks, team)
  threads.compute_all(team)
end

---@param op kiln.Handle
---@param loop kiln.LoopInfo
---@param target kiln.Target
---@return boolean # Whether every row along the loop starts a widest access.
local function is_aligned(op, loop, target)
  return threads.run(op, loop, target) == threads.lanes(op, loop, target)
end

---Gives an op that is in no launch yet one of its own.
---@param op kiln.Handle
---@param target kiln.Target
---@return string # The name of the strategy.
function M.schedule(op, target)
  local along = shapes.result_loop(op)
  if along and not is_aligned(op, along, target) then
    bodies.flatten(op)
    along = shapes.result_loop(op)
  end
  local across = along and shapes.extent(along) >= 8 and loop_across(op, along)
  if along and across and #threads.parallel_loops(op) == #op:loops() then
    local is_shared = not (is_aligned(op, along, target) and is_aligned(op, across, target))
      and kiln.try(in_shared_memory, op, along, across, target)
    if not is_shared then in_registers(op, along, across, target) end
    return "elementwise.transpose"
  end
  threads.spread(op, target)
  return "elementwise"
end

return M
