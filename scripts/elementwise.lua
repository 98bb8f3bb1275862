-- Strategies for ops without a reduction loop.
local kiln = require "kiln"
local fusion = require "kiln.fusion"
local handles = require "kiln.handles"
local shapes = require "kiln.shapes"

local M = {}

local STEP_VECTORS = 2 -- In one step of a loop.
local SLOW_STEP_VECTORS = 4 -- The same for an op that `is_slow`.
local LOOPLESS_VECTORS = 8 -- An op that fills no more gets no loop.

local match = kiln.match
local structured = match.structured()

---An op with a long chain of dependent instructions, which needs more vectors to keep a core busy.
M.is_slow =
  match.contains(match.any("math.exp", "math.log", "math.tanh", "math.erf", "math.erfc"))

---Vectorizes the ops in a loop, with whole tiles apart from partial ones.
---@param innermost kiln.Handle
function M.peel_and_vectorize(innermost)
  local ops = handles.list(innermost:find(structured))
  innermost:peel()
  handles.vectorize_each(ops)
end

---What one vector step covers: a run of the result, or a square if an input lies across it. A slow
---op takes several rows if they are short.
---@param op kiln.Handle
---@param target kiln.Target
---@return kiln.NamedSizes sizes
---@return string[] order # Its loops, the contiguous one last.
function M.block(op, target)
  local lanes = shapes.lanes(op, target)
  local along, across = shapes.result_loop(op), shapes.streaming_loop(op)
  if not along then return {}, {} end
  if across and across.name ~= along.name then
    local side = math.min(lanes, shapes.WIDEST_SQUARE)
    return { [across.name] = side, [along.name] = side }, { across.name, along.name }
  end
  if not op:is(M.is_slow) then return { [along.name] = STEP_VECTORS * lanes }, { along.name } end
  local run, maps = SLOW_STEP_VECTORS * lanes, op:maps()
  local rows = along.bound and run // math.max(along.bound, lanes) or 1
  local dims = maps[#maps].loops
  local above = rows > 1 and dims[#dims] == along.name and dims[#dims - 1]
  if above then return { [above] = rows, [along.name] = run }, { above, along.name } end
  return { [along.name] = run }, { along.name }
end

---Runs an op and the producers that only it needs one vector block at a time.
---@param op kiln.Handle
---@param target kiln.Target
---@param tasks? kiln.Handle # A loop around the op, whose next trip's inputs are fetched meanwhile.
function M.vectorize(op, target, tasks)
  if shapes.fits(op, LOOPLESS_VECTORS * shapes.lanes(op, target)) then return op:vectorize() end
  local producers, block, inner = fusion.producers(op), M.block(op, target)
  local order = shapes.order_ending_in(op, inner)
  local loops = { op:tile(shapes.tile_sizes(op, "parallel", block), { order = order }) }
  if #loops == 0 then return op:vectorize() end
  fusion.fuse(producers, table.unpack(loops))
  for i = 1, tasks and #op:inputs() or 0 do
    kiln.try(op.prefetch, op, i, { at = tasks, over = loops[#loops] })
  end
  M.peel_and_vectorize(loops[#loops])
end

---Shares an op and its producers out among threads.
---@param op kiln.Handle
---@param target kiln.Target
---@return kiln.Handle? tasks # None for an op that is too small to be worth it.
function M.distribute(op, target)
  local producers = fusion.producers(op)
  local grain = kiln.param("elementwise_grain", { 32768, 8192, 131072 })
  local tasks = op:tile(shapes.task_sizes(op, grain, (M.block(op, target))), { parallel = true })
  fusion.fuse(producers, tasks)
  return tasks
end

return M
