-- The elementwise ops that follow a product on a GPU. They read a block's tile of the result from
-- shared memory, so that their own accesses run along rows, whatever its layout in registers was.
local kiln = require "kiln"
local bodies = require "kiln.gpu.bodies"
local fusion = require "kiln.fusion"
local shapes = require "kiln.shapes"
local threads = require "kiln.gpu.threads"

local M = {}

local elementwise = kiln.match.elementwise()

---@param ops kiln.Handle
---@return number # The most shared memory that those results take which stay in the block.
local function temporary_bytes(ops)
  local bytes = 0
  for _, op in ipairs(ops) do
    for _, result in ipairs(op:results()) do
      if #result:users("tensor.parallel_insert_slice") == 0 then
        local points = shapes.fits(op, 1 << 30) and shapes.points(op) or math.huge
        bytes = bytes + points * result:type().bytes
      end
    end
  end
  return bytes
end

---Moves the ops that follow into a loop of blocks, unless they would need more than `room` bytes.
---@param blocks kiln.Handle
---@param room integer
function M.fuse(blocks, room)
  local before = blocks:find(elementwise)
  kiln.try(function()
    fusion.fuse_consumers(blocks, elementwise)
    local added = blocks:find(elementwise) - before
    local function is_added(op) return added:contains(op) end
    if #added > 1 then blocks:fuse_elementwise({ only = is_added, into = is_added }) end
    if temporary_bytes(added) > room then kiln.refuse("the temporaries do not fit", blocks) end
  end)
end

---A block has few threads, so each takes several rows at a time, and has their loads in flight.
---@param op kiln.Handle
---@param target kiln.Target
---@param count integer # Of the block's threads.
local function spread(op, target, count)
  local producers, sizes, along = fusion.producers(op), threads.share(op, target)
  local rows = nil
  for _, loop in ipairs(threads.parallel_loops(op)) do
    if loop.name ~= along and shapes.extent(loop) > 1 then rows = loop end
  end
  if rows and along then
    local each = math.min(math.floor(shapes.points(op) / count), threads.UNROLLED)
    sizes[rows.name] = math.max(math.min(each // sizes[along], 8), 1)
  end
  local loop = threads.tile(op, sizes, along)
  if not loop then return end
  threads.map(loop)
  fusion.fuse(producers, loop)
  threads.compute_all(loop)
end

---Shares out the elementwise ops in a loop of blocks among its `count` threads.
---@param blocks kiln.Handle
---@param target kiln.Target
---@param count integer
function M.schedule(blocks, target, count)
  for _, op in ipairs(bodies.last_first(blocks:find(threads.waiting & elementwise))) do
    if #op == 1 and op:is(threads.waiting) then kiln.try(spread, op, target, count) end
  end
end

return M
