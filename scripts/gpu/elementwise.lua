-- A GPU's strategies for an op without a reduction loop.
local kiln = require "kiln"
local bodies = require "kiln.gpu.bodies"
local fusion = require "kiln.fusion"
local groups = require "kiln.gpu.groups"
local shapes = require "kiln.shapes"
local threads = require "kiln.gpu.threads"

local M = {}

local SHORTEST_SIDE = 8 -- With a shorter one, an op is not worth treating as a transpose.
local WIDEST_SQUARE = 4 -- That a thread transposes in registers.
local WARP_WIDTH, WARP_HEIGHT = 8, 4 -- In such squares.
local BANK_BYTES = 4

---The loop along which a large input lies, if that is not the result's.
---@param op kiln.Handle
---@param along kiln.LoopInfo
---@return kiln.LoopInfo?
local function loop_across(op, along)
  local maps, loops = op:maps(), op:loops()
  for i = 1, #op:inputs() do
    local name = maps[i].projection and maps[i].uses[along.name] and maps[i].contiguous
    local is_across = name and name ~= along.name
    if is_across and shapes.extent(loops[name]) >= SHORTEST_SIDE then return loops[name] end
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
  local wide = math.min(threads.lanes(op, along, target), WIDEST_SQUARE)
  local tall = math.min(threads.lanes(op, across, target), WIDEST_SQUARE)
  local tile = { [along.name] = WARP_WIDTH * wide, [across.name] = WARP_HEIGHT * tall }
  local warps = assert(threads.tile(op, tile))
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
  local producers, side, room = fusion.producers(op), target.warp_size, groups.budget(target)
  local blocks = assert(threads.tile(op, { [along.name] = side, [across.name] = side }))
  blocks:map("blocks", { threads = threads.BLOCK })
  for i, map in ipairs(op:maps()) do
    if i <= #op:inputs() and map.contiguous == across.name and map.uses[along.name] then
      local bytes = op:inputs()[i]:type().bytes
      room = room - side * side * bytes
      if room < 0 then kiln.refuse("its inputs do not fit in shared memory", op) end
      op:promote(i, { padding = math.max(BANK_BYTES // bytes, 1) })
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
  local across = along and shapes.extent(along) >= SHORTEST_SIDE and loop_across(op, along)
  if along and across and #threads.parallel_loops(op) == #op:loops() then
    local is_ragged = not (is_aligned(op, along, target) and is_aligned(op, across, target))
    local is_shared = is_ragged and kiln.try(in_shared_memory, op, along, across, target)
    if not is_shared then in_registers(op, along, across, target) end
    return "elementwise.transpose"
  end
  threads.spread(op, target)
  return "elementwise"
end

return M
