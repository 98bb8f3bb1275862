-- The sizes of a product's tiles: a block in registers, a slab of the right operand in the L2
-- cache, and a task for a thread.
local kiln = require "kiln"
local shapes = require "kiln.shapes"

local M = {}

local ceil_div = shapes.ceil_div

local FEW_ROWS = 64 -- With no more, much of the time goes to reading the right operand.

-- Blocks. The frictions are factors on a block's cycles.
local TALLEST_BLOCK = 8
local REGISTERS_PER_VECTOR = 5 -- A wider block would leave registers for too few rows.
local LATENCY = 4.5 -- Cycles until an accumulator can take its next multiply-add.
local ODD_FRICTION = 1.04 -- A width that is no power of two straddles lines,
local ODD_PACKING_FRICTION = 1.25 -- which tells most where few rows share the cost of packing.
local UNCROWDED_ROWS, CROWDED_FRICTION = 6, 1.03 -- More rows can crowd one set of the L1 cache.
local LAST_COLUMN_FRICTION = 1.5

-- Slabs
local RUN_LINES = 4 -- The cache lines in a run: the least of a row that is worth reading.
local DEPTH_MULTIPLE = 64
local MOST_BLOCKS_ACROSS = 16
-- Where few rows read a right operand from memory: a slab's depth, and its width in runs.
local UNPACKED_SLAB = { depth = 8, narrowest = 8, widest = 16 }
local SHALLOW_SLAB = { depth = 32, narrowest = 2, widest = 8 } -- For up to half of `FEW_ROWS`.
local DEEPER_SLAB = { depth = 128, narrowest = 2, widest = 8 }
local SHORT_CHUNK, LONG_CHUNK, LONG_CHUNK_DEPTH = 32, 64, 256
local FEW_BLOCKS_ACROSS = 8 -- With no more, each row of the left operand is soon done with.

-- Tasks
local ENOUGH_TASKS = 12 -- To keep a few threads evenly busy.
local FEW_TASKS = 4
local SMALLEST_TASK = 1 << 17 -- Multiply-adds that are worth another thread.
local TALL_TASK = 512 -- Rows that a task may take, whatever the cache holds.
local USUAL_TASK = 384 -- Rows that the width of the panels counts on.
local SHORT_TASK = 128 -- Rows that pay for packing a panel once more.
local FEWEST_SHARED_ROWS = 32 -- Fewer always stay in one task.
local SMALLEST_SPLIT = 16 * SMALLEST_TASK -- Multiply-adds that are worth cutting the depth,
local SHALLOWEST_SPLIT = 256 -- and the least depth of a part.

---The size that cuts `extent` into as few parts as `most` does, and most evenly.
---@param extent integer
---@param most integer
---@param multiple integer
---@return integer
local function even(extent, most, multiple)
  extent = math.max(extent, 1)
  return shapes.round_up(ceil_div(extent, ceil_div(extent, math.max(most, 1))), multiple)
end

---Cycles for one step of a block, on a core that starts two multiply-adds and two loads in each.
---Fewer loads break ties, above all of the right operand's rows.
---@param rows integer
---@param vectors integer
---@return number
local function step_cycles(rows, vectors)
  if rows == 0 or vectors == 0 then return 0 end
  local multiplies, loads = rows * vectors / 2, (rows + vectors) / 2
  local tie_break = vectors / 4 + rows / 16 + 0.25
  return math.max(multiplies, loads, LATENCY) + tie_break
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
  local is_odd = vectors & (vectors - 1) ~= 0
  local is_mostly_packing = height <= FEW_ROWS and width > 4 * vectors
  local friction = 1
  if is_odd then friction = is_mostly_packing and ODD_PACKING_FRICTION or ODD_FRICTION end
  if rows > UNCROWDED_ROWS then friction = friction * CROWDED_FRICTION end
  local rest = width % vectors
  local last = down(2 * rest <= vectors and math.ceil(LAST_COLUMN_FRICTION * rest) or vectors)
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
  for vectors = math.min(width, target.vector_registers // REGISTERS_PER_VECTOR), 1, -1 do
    local accumulators = target.vector_registers - vectors - 1
    for rows = math.min(accumulators // vectors, height, TALLEST_BLOCK), 1, -1 do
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
  local run = RUN_LINES * target.cache_line / bytes
  if product.streams and m <= FEW_ROWS and 1.0 * n * k * bytes > target.l2_bytes then
    local packed = m <= FEW_ROWS // 2 and SHALLOW_SLAB or DEEPER_SLAB
    local slab = size.packs and packed or UNPACKED_SLAB
    return slab.depth, slab.narrowest * run, slab.widest * run
  end
  local narrowest = math.max(run, size.columns)
  local deepest = math.floor(target.l2_bytes / 2 / bytes / narrowest)
  local depth = k
  if size.packs and k > deepest then
    -- Few rows are soon done with a slab, so the next one needs room beside it.
    if m <= 3 * FEW_ROWS then deepest = deepest // 2 end
    depth = even(k, deepest, DEPTH_MULTIPLE)
  end
  local cached = target.l2_bytes / 4 / bytes / depth / windows
  local widest = math.min(cached, MOST_BLOCKS_ACROSS * size.columns)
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
  local m = shapes.extent(product.rows)
  if not (product.rows.bound and product.columns.bound) then return ceil_div(m, TALL_TASK) end
  local row_bytes = shapes.extent(product.depth) * op:inputs()[product.left]:type().bytes
  local cached_rows = target.l3_bytes / 4 / math.max(row_bytes, 1)
  local for_cache = ceil_div(m, math.max(cached_rows, TALL_TASK))
  local for_threads = math.min(ceil_div(ENOUGH_TASKS, panels), m // SHORT_TASK)
  local parts = math.max(for_cache, for_threads, 1)
  local tasks = panels * parts
  local is_uneven = tasks % 2 == 1 and tasks < (m > FEW_ROWS and ENOUGH_TASKS or FEW_TASKS)
  local has_work = m >= FEWEST_SHARED_ROWS and shapes.points(op) >= 2 * tasks * SMALLEST_TASK
  return is_uneven and has_work and parts + 1 or parts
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
  size.depth = kiln.param("slab_depth", { depth, 64, 256, 1024 })
  size.chunk = size.depth >= LONG_CHUNK_DEPTH and LONG_CHUNK or SHORT_CHUNK

  local batches = other_trips(op, product)
  local wanted = n * batches * math.max(m // USUAL_TASK, 1) / ENOUGH_TASKS
  if n < 2 * narrowest and m >= FEWEST_SHARED_ROWS then wanted = n end -- Rows divide more evenly.
  local width = panel_width(n, math.min(math.max(wanted, narrowest), widest), size.columns, batches)
  size.width = shapes.round_up(kiln.param("panel_width", { width, 64, 128, 256 }), size.columns)
  local is_narrow = n < size.width or 2 * (n % size.width) <= size.width
  size.peels = product.columns.size ~= nil and is_narrow

  local panels = math.max(size.peels and n // size.width or ceil_div(n, size.width), 1) * batches
  size.height = even(m, ceil_div(m, row_parts(op, product, panels, target)), size.rows)
  size.tasks = panels * ceil_div(m, size.height)

  local cached = target.l2_bytes / op:inputs()[product.left]:type().bytes
  size.prefetches_rows = n <= FEW_BLOCKS_ACROSS * size.columns and shapes.points(op) > n * cached
  return size
end

---How many blocks of its depth a product is worth cutting into, where its result is too small to
---give threads enough to do.
---@param product kiln.Product
---@param size kiln.ProductSizes
---@return integer
function M.depth_blocks(product, size)
  local m, n, k = product.rows.bound, product.columns.bound, product.depth.bound
  if not (m and n and k) or size.tasks >= FEW_TASKS then return 1 end
  if 1.0 * m * n * k < SMALLEST_SPLIT then return 1 end
  local shallowest = math.max(4 * (m + n), SHALLOWEST_SPLIT) -- Keeps the merge a small share.
  local count = math.min(k // shallowest, ENOUGH_TASKS)
  return count - count % 2
end

return M
