-- Products with so few rows or columns that most lanes of a block would be idle, or most of the
-- time spent transposing. If the large operand lies along the depth, the lanes run along that.
local kiln = require "kiln"
local elementwise = require "kiln.elementwise"
local fusion = require "kiln.fusion"
local layout = require "kiln.reduction.layout"
local shapes = require "kiln.shapes"
local vectors = require "kiln.reduction.vectors"

local M = {}

---Schedules such a product, or refuses any other.
---@param op kiln.Handle
---@param product kiln.Product
---@param target kiln.Target
---@return kiln.Handle # The loop over the tasks.
function M.schedule(op, product, target)
  local short, long, small = product.columns, product.rows, product.right
  if shapes.extent(long) < shapes.extent(short) then short, long, small = long, short, 3 - small end
  local maps, lanes, k = op:maps(), shapes.lanes(op, target), product.depth.name
  local is_thin = short.size and short.size <= math.min(lanes // 2, target.vector_registers // 4)
  if not (is_thin and shapes.extent(long) >= 16 and shapes.extent(product.depth) >= 8 * lanes) then
    kiln.refuse("it is not thin and deep", op)
  end
  if not (op:is(kiln.match.contraction()) and maps[3 - small].contiguous == k) then
    kiln.refuse("its large operand does not lie along the depth", op)
  end
  if not layout.may_reorder(op, target) then kiln.refuse("its order must be kept", op) end

  if maps[small].contiguous ~= k then
    elementwise.vectorize(op:pack_operand(small, { order = { k } }), target)
  end
  local count = math.min((target.vector_registers - 1) // (short.size + 1), 4)
  local block, neighbours = { [short.name] = 0, [long.name] = count }, fusion.producers(op)
  local each = math.min(shapes.round_up(shapes.extent(long) // 16, count), 16 * count)
  local share = shapes.tile_sizes(op, "parallel", { [short.name] = 0, [long.name] = each })
  local tasks = op:tile(share, { parallel = true })
  fusion.fuse(neighbours, tasks)
  fusion.fuse_consumers(tasks, kiln.match.elementwise())
  vectors.blocks(op, target, block)
  return tasks
end

return M
