-- The elementwise ops that follow a product on a GPU. They read a block's tile of the result from
-- shared memory, so that their own accesses run along rows, whatever its layout in registers was.
local kiln = require "kiln"
local bodies = require "kiln.gpu.bodies"
local fusion = require "kiln.fusion"
local handles = require "kiln.handles"
local shapes = require "kiln.shapes"
local threads = require "kiln.gpu.threads"

local M = {}

local MOST_ROWS = 8 -- That a thread takes at a time.

local elementwise = kiln.match.elementwise()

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
    if bodies.temporary_bytes(added) > room then kiln.refuse("its temporaries are too large") end
  end)
end

---A block has few threads, so each takes several rows at a time, and has their loads in flight.
---@param op kiln.Handle
---@param target kiln.Target
---@param count integer # Of the block's threads.
local function spread(op, target, count)
  local sizes, along = threads.share(op, target)
  local rows = nil
  for _, loop in ipairs(threads.parallel_loops(op)) do
    if loop.name ~= along and shapes.extent(loop) > 1 then rows = loop end
  end
  if rows and along then
    local each = math.min(math.floor(shapes.points(op) / count), threads.UNROLLED)
    sizes[rows.name] = math.max(math.min(each // sizes[along], MOST_ROWS), 1)
  end
  threads.spread_in_tiles(op, sizes, along)
end

---Shares out the elementwise ops in a loop of blocks among its `count` threads.
---@param blocks kiln.Handle
---@param target kiln.Target
---@param count integer
function M.schedule(blocks, target, count)
  for op in handles.last_first(blocks:find(threads.waiting & elementwise), threads.waiting) do
    kiln.try(spread, op, target, count)
  end
end

return M
