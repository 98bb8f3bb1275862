-- The sizes of a product's tiles: a block in registers, a slab of the right operand in the L2
-- cache, and a task for a thread.
local kiln = require "kiln"
local shapes = require "kiln.shapes"

local M = {}

local ENOUGH_TASKS = 12 -- To keep a few threads evenly busy.
local FEW_ROWS = 64 -- With no more, much of the time goes to reading the right operand.
local SMALLEST_TASK = 1 << 17 -- Multiply-adds that are worth another thread.

---@param a number
---@param b number
---@return integer
local function ceil_div(a, b)
  return math.ceil(math.min(a / b, 1 << 40))
end

---The size that cuts `extent` into as few parts as `most` does, and most evenly.
---@param extent integer
---@param most integer
---@param multiple integer
---@return integer
local function even(extent, most, multiple)
  extent = math.max(extent, 1)
  return shapes.round_up(ceil_div(extent, ceil_div(extent, math.max(most, 1))), multiple)
end

---Cycles for one step of a block, on a core that starts two multiply-adds and two loads in each and
---takes four to finish one. Fewer loads break ties, above all of the right operand's rows.
---@param rows integer
---@param vectors integer
---@return number
local function step_cycles(rows, vectors)
  if rows == 0 or vectors == 0 then return 0 end
  return math.max(rows * vectors / 2, (rows + vectors) / 2, 4.5) + vectors / 4 + rows / 16 + 0.25
end

---Cycles for one step of all the blocks of a result. A narrow last column of them has its own code,
---but is not shared among threads so well.
---@param height integer
---@param width integer # In vectors.
---@param rows integer
---@param vectors integer
---@return number
local function cover_cycles(height, width, rows, vectors)
  local function down(each)
    return height // rows * step_cycles(rows, each) + step_cycles(height % rows, each)
  end
  local rest = width % vectors
  -- Odd widths straddle lines, which tells most where few rows share the cost of packing. More
  -- than six rows can crowd one set of the L1 cache.
  local odd = height <= FEW_ROWS and width > 4 * vectors and 1.25 or 1.04
  local friction = (vectors & (vectors - 1) == 0 and 1 or odd) * (rows > 6 and 1.03 or 1)
  local last = down(2 * rest <= vectors and math.ceil(1.5 * rest) or vectors)
  return (width // vectors * down(vectors) + last) * friction
end

---The block of accumulators that covers the result soonest, of those that leave registers for a row
---of the right operand and for one element of the left.
---@param op kiln.Handle
---@param product kiln.Product
---@param target kiln.Target
---@return integer rows, integer columns
function M.block(op, product, target)
  local lanes, height = shapes.lanes(op, target), math.max(shapes.extent(product.rows), 1)
  local width = math.max(ceil_div(shapes.extent(product.columns), lanes), 1)
  local best, best_rows, best_vectors = math.huge, 1, 1
  for vectors = math.min(width, target.vector_registers // 5), 1, -1 do
    for rows = math.min((target.vector_registers - vectors - 1) // vectors, height, 8), 1, -1 do
      local cycles = cover_cycles(height, width, rows, vectors)
      if cycles < best then best, best_rows, best_vectors = cycles, rows, vectors end
    end
  end
  return kiln.param("block_rows", { best_rows, 4, 6 }),
    lanes * kiln.param("block_vectors", { best_vectors, 2, 4 })
end

---@class kiln.ProductSizes
---@field rows integer # Of a block.
---@field columns integer
---@field height integer # Of a task.
---@field width integer
---@field depth integer # Of a slab.
---@field chunk integer # Steps along it between two requests for data.
---@field tasks number # About how many there are.
---@field peels boolean # Whether the last panel is narrow enough to run after the others, alone.
---@field packs boolean # Whether a slab is read often enough, or lies badly enough, to be copied.
---@field prefetches_rows boolean # Whether the left operand is large, and used few times.

---@param op kiln.Handle
---@param product kiln.Product
---@return number batches # The trips of all other parallel loops,
---@return number windows # and of all other reduction loops.
local function other_trips(op, product)
  local trips = { parallel = 1.0, reduction = 1.0 }
  local own = { [product.rows.name] = 1, [product.columns.name] = 1, [product.depth.name] = 1 }
  for _, loop in ipairs(op:loops()) do
    if not own[loop.name] then
      trips[loop.kind] = trips[loop.kind] * math.max(shapes.extent(loop), 1)
    end
  end
  return trips.parallel, trips.reduction
end

---With many rows a slab is deep, so that accumulators seldom leave their registers, and the left
---operand sets its least width. With few, the time goes to reading the right operand, which is
---fastest in long runs of its rows.
---@param op kiln.Handle
---@param product kiln.Product
---@param size kiln.ProductSizes # With the block.
---@param target kiln.Target
---@return integer depth
---@return number narrowest, number widest
local function slab_shape(op, product, size, target)
  local m, n = shapes.extent(product.rows), shapes.extent(product.columns)
  local k = math.max(shapes.extent(product.depth), 1)
  local bytes = op:inputs()[product.right]:type().bytes
  local _, windows = other_trips(op, product)
  local run = 4 * target.cache_line / bytes
  if product.streams and m <= FEW_ROWS and 1.0 * n * k * bytes > target.l2_bytes then
    if not size.packs then return 8, 8 * run, 16 * run end
    return m <= 32 and 32 or 128, 2 * run, 8 * run
  end
  local narrowest = math.max(run, size.columns)
  local most = math.floor(target.l2_bytes / 2 / bytes / narrowest)
  local depth = k
  -- Few rows are soon done with a slab, so the next one needs room beside it.
  if size.packs and k > most then depth = even(k, m <= 3 * FEW_ROWS and most // 2 or most, 64) end
  local widest = math.min(target.l2_bytes / 4 / bytes / depth / windows, 16 * size.columns)
  return depth, narrowest, math.max(widest, narrowest)
end

---A width near the one that is wanted. One that divides the columns makes less code, and an even
---number of panels suits more counts of threads.
---@param n integer
---@param wanted number
---@param columns integer
---@param batches number
---@return integer
local function panel_width(n, wanted, columns, batches)
  local blocks, best = math.max(ceil_div(n, columns), 1), ceil_div(wanted, columns)
  local panels = ceil_div(blocks, best)
  if panels * batches % 2 == 1 and panels > 1 and panels < ENOUGH_TASKS then panels = panels + 1 end
  best = ceil_div(blocks, panels)
  for each = best, ceil_div(2 * best, 3), -1 do
    if n % (each * columns) == 0 and (each == best or blocks // each % 2 == 0) then
      return each * columns
    end
  end
  return best * columns
end

---Rows are shared out too where panels are too few, though each task then packs its own, and where
---they would not stay in the last cache from one panel to the next.
---@param op kiln.Handle
---@param product kiln.Product
---@param panels number
---@param target kiln.Target
---@return integer
local function row_parts(op, product, panels, target)
  local m, work = shapes.extent(product.rows), shapes.points(op)
  local row_bytes = shapes.extent(product.depth) * op:inputs()[3 - product.right]:type().bytes
  local parts = ceil_div(m, math.max(target.l3_bytes / 4 / math.max(row_bytes, 1), 512))
  if not (product.rows.bound and product.columns.bound) then return ceil_div(m, 512) end
  parts = math.max(parts, math.min(ceil_div(ENOUGH_TASKS, panels), m // 128), 1)
  local tasks = panels * parts
  local is_uneven = tasks % 2 == 1 and tasks < (m > FEW_ROWS and ENOUGH_TASKS or 4)
  return is_uneven and m >= 32 and work >= 2 * tasks * SMALLEST_TASK and parts + 1 or parts
end

---@param op kiln.Handle
---@param product kiln.Product
---@param target kiln.Target
---@return kiln.ProductSizes
function M.choose(op, product, target)
  local m, n, maps = shapes.extent(product.rows), shapes.extent(product.columns), op:maps()
  local size = { height = 0, width = 0, depth = 0, chunk = 0, tasks = 1 }
  size.rows, size.columns = M.block(op, product, target)
  size.packs = maps[1].projection and maps[2].projection and (m > size.rows or not product.streams)
  local depth, narrowest, widest = slab_shape(op, product, size, target)
  local batches = other_trips(op, product)
  local spare = n * batches * math.max(m // 384, 1) / ENOUGH_TASKS
  if n < 2 * narrowest and m >= 32 then spare = n end -- Rows divide more evenly.
  local width = panel_width(n, math.min(math.max(spare, narrowest), widest), size.columns, batches)
  size.depth = kiln.param("slab_depth", { depth, 64, 256, 1024 })
  size.chunk = size.depth >= 256 and 64 or 32
  size.width = shapes.round_up(kiln.param("panel_width", { width, 64, 128, 256 }), size.columns)
  local is_narrow = n < size.width or 2 * (n % size.width) <= size.width
  size.peels = product.columns.size ~= nil and is_narrow
  local panels = math.max(size.peels and n // size.width or ceil_div(n, size.width), 1) * batches
  size.height = even(m, ceil_div(m, row_parts(op, product, panels, target)), size.rows)
  size.tasks = panels * ceil_div(m, size.height)
  local cached = target.l2_bytes / op:inputs()[3 - product.right]:type().bytes
  size.prefetches_rows = n <= 8 * size.columns and shapes.points(op) > n * cached
  return size
end

---How many blocks of its depth a product is worth cutting into, where its result is too small to
---give threads enough to do.
---@param product kiln.Product
---@param size kiln.ProductSizes
---@return integer
function M.depth_blocks(product, size)
  local m, n, k = product.rows.bound, product.columns.bound, product.depth.bound
  if not (m and n and k) or size.tasks >= 4 then return 1 end
  if 1.0 * m * n * k < 16 * SMALLEST_TASK then return 1 end
  return math.min(k // math.max(4 * (m + n), 256), ENOUGH_TASKS) // 2 * 2
end

return M
