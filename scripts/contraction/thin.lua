-- Products with so few rows or columns that most lanes of a block would be idle, or most of the
-- time spent transposing. If the large operand lies along the depth, the lanes run along that.
local kiln = require "kiln"
local elementwise = require "kiln.elementwise"
local fusion = require "kiln.fusion"
local layout = require "kiln.reduction.layout"
local shapes = require "kiln.shapes"
local vectors = require "kiln.reduction.vectors"

local M = {}

-- "Short" and "long" are the two sides of the result.
local SHORTEST_LONG_SIDE = 16
local FEWEST_DEPTH_VECTORS = 8
local WIDEST_BLOCK = 4 -- Along the long side.
local ENOUGH_TASKS, MOST_BLOCKS_IN_TASK = 16, 16

---Schedules such a product, or refuses any other.
---@param op kiln.Handle
---@param product kiln.Product
---@param target kiln.Target
---@return kiln.Handle # The loop over the tasks.
function M.schedule(op, product, target)
  local short, long, small, large = product.columns, product.rows, product.right, product.left
  if shapes.extent(long) < shapes.extent(short) then
    short, long, small, large = long, short, large, small
  end
  local maps, lanes, k = op:maps(), shapes.lanes(op, target), product.depth.name
  local is_thin = short.size and short.size <= math.min(lanes // 2, target.vector_registers // 4)
  local is_long = shapes.extent(long) >= SHORTEST_LONG_SIDE
  local is_deep = shapes.extent(product.depth) >= FEWEST_DEPTH_VECTORS * lanes
  if not (is_thin and is_long and is_deep) then kiln.refuse("it is not thin and deep", op) end
  if not (op:is(kiln.match.contraction()) and maps[large].contiguous == k) then
    kiln.refuse("its large operand does not lie along the depth", op)
  end
  if not layout.may_reorder(op, target) then kiln.refuse("its order must be kept", op) end

  if maps[small].contiguous ~= k then
    elementwise.vectorize(op:pack_operand(small, { order = { k } }), target)
  end
  -- Each line of a block takes its accumulators, and a register for the large operand.
  local count = math.min((target.vector_registers - 1) // (short.size + 1), WIDEST_BLOCK)
  local block, neighbours = { [short.name] = 0, [long.name] = count }, fusion.producers(op)
  local even_share = shapes.round_up(shapes.extent(long) // ENOUGH_TASKS, count)
  local each = math.min(even_share, MOST_BLOCKS_IN_TASK * count)
  local share = shapes.tile_sizes(op, "parallel", { [short.name] = 0, [long.name] = each })
  local tasks = op:tile(share, { parallel = true })
  fusion.fuse(neighbours, tasks)
  fusion.fuse_consumers(tasks, kiln.match.elementwise())
  vectors.blocks(op, target, block)
  return tasks
end

return M
