-- The strategy for matrix products and their kin, convolutions included. Each task takes a panel of
-- columns, copies its share of the right-hand operand to where it is contiguous and stays in the L2
-- cache, and walks down the rows one block of registers at a time.
local kiln = require "kiln"
local dot = require "kiln.contraction.dot"
local fusion = require "kiln.fusion"
local shapes = require "kiln.shapes"

local M = {}

local elementwise = kiln.match.elementwise()

---@class kiln.Product
---@field rows kiln.LoopInfo # Only the left operand runs along it.
---@field columns kiln.LoopInfo # Only the right operand and the result run along it.
---@field depth kiln.LoopInfo # The innermost reduction loop.
---@field right integer # Which input is the right operand.

---Finds the loops that a register block spans, or refuses an op that has none.
---@param op kiln.Handle
---@return kiln.Product
function M.roles(op)
  local maps, columns = op:maps(), shapes.result_loop(op)
  if not columns or maps[1].uses[columns.name] == maps[2].uses[columns.name] then
    kiln.refuse("its result lies along no loop that only one input has", op)
  end
  ---@cast columns -nil
  local right = maps[2].uses[columns.name] and 2 or 1
  local rows, depth
  for _, loop in ipairs(op:loops()) do
    if loop.kind == "reduction" then
      depth = loop
    elseif not maps[right].uses[loop.name] and loop.size ~= 1 then
      rows = loop
    end
  end
  if not rows or not depth then kiln.refuse("it has no rows that share the right operand", op) end
  return { rows = rows, columns = columns, depth = depth, right = right }
end

---The largest block of accumulators that leaves registers for a row of the right operand and for
---one element of the left.
---@param op kiln.Handle
---@param product kiln.Product
---@param target kiln.Target
---@return integer rows, integer columns
function M.block_shape(op, product, target)
  local lanes = shapes.lanes(op, target)
  local needed = (shapes.extent(product.columns) + lanes - 1) // lanes
  local vectors = math.max(math.min(needed, target.vector_registers // 8), 1)
  local rows = math.min((target.vector_registers - vectors - 2) // vectors, 8)
  return kiln.param("block_rows", { rows, 4 }), lanes * kiln.param("block_vectors", { vectors, 2 })
end

---How many columns a task takes: one block's, or with a short reduction as many blocks' as make a
---quarter of the L2 cache, so that the result is written in long runs.
---@param op kiln.Handle
---@param product kiln.Product
---@param columns integer
---@param target kiln.Target
---@return integer
local function panel_width(op, product, columns, target)
  local depth = shapes.points(op)
  for _, loop in ipairs(op:loops()) do
    if loop.kind == "parallel" then depth = depth / math.max(shapes.extent(loop), 1) end
  end
  local bytes = math.max(depth, 1) * columns * op:inputs()[product.right]:type().bytes
  local blocks = math.min(target.l2_bytes / 4 / bytes, shapes.extent(product.columns) / columns, 16)
  return columns * math.max(math.floor(blocks), 1)
end

---Tile sizes for the tasks: one panel of columns each, and all rows unless that makes too few.
---@param op kiln.Handle
---@param product kiln.Product
---@param rows integer
---@param width integer
---@return kiln.NamedSizes
local function task_sizes(op, product, rows, width)
  local sizes, tasks = { [product.columns.name] = width }, 1.0
  for _, loop in ipairs(op:loops()) do
    if loop.kind == "parallel" and loop.name ~= product.rows.name then
      tasks = tasks * math.ceil(shapes.extent(loop) / (sizes[loop.name] or 1))
    end
  end
  -- Each task packs its own panel, which takes about as long as a few rows do.
  local share = math.floor(math.min(shapes.extent(product.rows) * tasks / 16, 1 << 30))
  local is_enough = tasks >= 16 and product.columns.bound
  sizes[product.rows.name] = is_enough and 0 or shapes.round_up(math.max(share, 128), rows)
  sizes = shapes.tile_sizes(op, "parallel", sizes)
  sizes[product.columns.name] = width
  return sizes
end

---Whether a convolution's vectors would run along rows of the image that are short or strided, as
---they may with the channels first, and it has enough output channels to pay for gathering patches.
---@param op kiln.Handle
---@param target kiln.Target
---@return boolean
local function needs_patches(op, target)
  local found = op:convolution()
  if not found then return false end
  local product = M.roles(op)
  for i, name in ipairs(found.image) do
    if name == product.columns.name and shapes.extent(product.rows) >= 64 then
      return found.strides[i] > 1 or 2 * shapes.extent(product.columns) <= shapes.lanes(op, target)
    end
  end
  return false
end

---Computes a product one register block at a time, with the reduction innermost.
---@param op kiln.Handle
---@param target kiln.Target
---@return kiln.Handle # The outermost loop. The neighbours in it are still to be vectorized.
function M.schedule(op, target)
  local patches = needs_patches(op, target) and op:im2col() or nil
  local is_contraction = op:maps()[1].projection and op:maps()[2].projection
  local makers = dot.prepare(op)
  local product, neighbours = M.roles(op), fusion.producers(op)
  local rows, columns = M.block_shape(op, product, target)
  local width = panel_width(op, product, columns, target)
  -- Panels vary fastest, so that threads read the same rows of the left operand together.
  local order = shapes.order_ending_in(op, { product.columns.name })
  local tasks = op:tile(task_sizes(op, product, rows, width), { parallel = true, order = order })
  fusion.fuse(neighbours, tasks)
  fusion.fuse({ patches }, tasks)
  local consumers = fusion.fuse_consumers(tasks, elementwise)
  table.move(consumers, 1, #consumers, #neighbours + 1, neighbours)

  local panel = tasks
  local is_packed = is_contraction and shapes.extent(product.rows) > rows
  local depth = target.l2_bytes // 2 // (columns * op:inputs()[product.right]:type().bytes)
  if is_packed and not (product.depth.bound and product.depth.bound <= depth) then
    local slabs = { op:tile(shapes.tile_sizes(op, "reduction", { [product.depth.name] = depth })) }
    panel, neighbours = slabs[#slabs], {}
  end
  local down = op:tile({ [product.rows.name] = rows })
  local across = width > columns and op:tile({ [product.columns.name] = columns }) or nil
  fusion.fuse(neighbours, down, across)
  if is_packed then
    op:pack_operand(product.right, { at = panel, order = { product.columns.name } })
  end

  op:tile(shapes.tile_sizes(op, "reduction", {}))
  if across then across:peel() end
  down:peel()
  if not across then tasks:peel({ along = "d" .. #tasks:loops() - 1 }) end
  op:vectorize()
  dot.finish(makers, tasks)
  return tasks
end

return M
