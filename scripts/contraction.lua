-- The strategy for matrix products and their kin, convolutions included. Each task takes a panel of
-- columns, copies its share of the right-hand operand, a slab at a time, to where it is contiguous
-- and stays in the L2 cache, and walks down the rows one block of registers at a time. Meanwhile
-- the next slab is on its way from memory.
local kiln = require "kiln"
local dot = require "kiln.contraction.dot"
local fusion = require "kiln.fusion"
local handles = require "kiln.handles"
local layout = require "kiln.reduction.layout"
local operands = require "kiln.contraction.operands"
local shapes = require "kiln.shapes"
local sizes = require "kiln.contraction.sizes"
local thin = require "kiln.contraction.thin"
local vectors = require "kiln.reduction.vectors"

local M = {}

---@class kiln.Product
---@field rows kiln.LoopInfo # Only the left operand runs along it.
---@field columns kiln.LoopInfo # Only the right operand and the result run along it.
---@field depth kiln.LoopInfo # The innermost reduction loop.
---@field left integer # Which input is the left operand,
---@field right integer # and which the right.
---@field streams? boolean # Whether that lies along the columns in memory.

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
  local streams = maps[right].contiguous == columns.name
  return {
    rows = rows, columns = columns, depth = depth,
    left = 3 - right, right = right, streams = streams,
  }
end

---Gives each task a block of the depth, if the result is small and the depth long.
---@param op kiln.Handle
---@param product kiln.Product
---@param target kiln.Target
---@return kiln.Handle? tasks
local function split_depth(op, product, target)
  local count = sizes.depth_blocks(product, sizes.choose(op, product, target))
  if count < 2 or not layout.may_reorder(op, target) then return nil end
  local _, merge, tasks, init = op:split_reduction(product.depth.name, count, { parallel = true })
  fusion.fuse({ init }, tasks)
  kiln.try(vectors.by_layout, merge, target)
  return tasks
end

---Makes the loop over panels, and moves the op's neighbours into it.
---@param op kiln.Handle
---@param product kiln.Product
---@param size kiln.ProductSizes
---@return kiln.Handle tasks
---@return kiln.Handle[] neighbours
local function distribute(op, product, size)
  local neighbours, columns = fusion.producers(op), product.columns.name
  local share = shapes.tile_sizes(op, "parallel", { [product.rows.name] = size.height })
  share[columns] = size.width
  -- Panels vary fastest, so that threads read the same rows of the left operand together.
  local tasks = op:tile(share, { parallel = true, order = shapes.order_ending_in(op, { columns }) })
  fusion.fuse(neighbours, tasks)
  local consumers = fusion.fuse_consumers(tasks, kiln.match.elementwise())
  return tasks, table.move(consumers, 1, #consumers, #neighbours + 1, neighbours)
end

---@class kiln.ProductLoops
---@field tasks kiln.Handle
---@field outer kiln.Handle # The tasks, and the loops over slabs.
---@field slab kiln.Handle # The innermost of them.
---@field down kiln.Handle # Over the rows of blocks.
---@field across? kiln.Handle # Over the blocks of a row.

---Tiles a task down to a block. The neighbours follow, unless there are several slabs.
---@param op kiln.Handle
---@param product kiln.Product
---@param size kiln.ProductSizes
---@param tasks kiln.Handle
---@param neighbours kiln.Handle[]
---@return kiln.ProductLoops
local function tile_to_blocks(op, product, size, tasks, neighbours)
  local outer, slab, k = tasks, tasks, product.depth.name
  -- A depth without a bound is cut only so that each slab fits its copy.
  local most = product.depth.bound or (size.packs and math.huge or 0)
  if size.depth < most then
    for _, loop in ipairs({ op:tile(shapes.tile_sizes(op, "reduction", { [k] = size.depth })) }) do
      outer, slab, neighbours = outer + loop, loop, {}
    end
  end
  local down, across = op:tile({ [product.rows.name] = size.rows }), nil
  if size.width > size.columns or not size.peels then
    across = op:tile({ [product.columns.name] = size.columns })
  end
  fusion.fuse(neighbours, down, across)
  op:tile(shapes.tile_sizes(op, "reduction", { [k] = 0 }))
  return { tasks = tasks, outer = outer, slab = slab, down = down, across = across }
end

---Copies each slab, and requests the next one a little at a time.
---@param op kiln.Handle
---@param product kiln.Product
---@param size kiln.ProductSizes
---@param loops kiln.ProductLoops
---@param maker? kiln.Handle # Makes the right operand, which it is to do as part of the copy.
---@return kiln.Handle copy
---@return kiln.Handle? # Its loop across the blocks.
local function pack_slabs(op, product, size, loops, maker)
  local chunks = op:tile({ [product.depth.name] = size.chunk })
  kiln.try(op.prefetch, op, product.right, { at = loops.outer, over = chunks, through = maker })
  if size.prefetches_rows then
    kiln.try(op.prefetch, op, product.left, { at = loops.outer + loops.down, over = chunks })
  end
  local first = product.streams and chunks or nil
  local copy, around = op:pack_operand(product.right, {
    at = loops.slab, order = { product.columns.name }, first = first,
  })
  if maker then dot.make_while_packing(maker, copy, product.streams) end
  return copy, loops.across and around[first and 2 or 1]
end

---Makes vector code of a copy that reads along its rows, one row at a time.
---@param copy kiln.Handle
local function vectorize_rows(copy)
  local ones = {}
  for i = 1, #copy[1]:loops() - 1 do
    ones[i] = 1
  end
  copy:tile(ones)
  copy:vectorize()
end

---Turns a task's tile into vector code, with whole blocks apart from partial ones.
---@param op kiln.Handle
---@param product kiln.Product
---@param size kiln.ProductSizes
---@param loops kiln.ProductLoops
---@param maker? kiln.Handle # As for `pack_slabs`.
local function compute_blocks(op, product, size, loops, maker)
  local copy, copies
  if size.packs then copy, copies = pack_slabs(op, product, size, loops, maker) end
  op:tile(shapes.tile_sizes(op, "reduction", {}))
  if size.peels then loops.tasks:peel({ along = "d" .. #loops.tasks:loops() - 1 }) end
  if copies then copies:peel() end
  if loops.across then loops.across:peel() end
  loops.down:peel()
  op:vectorize()
  handles.vectorize_each(loops.down:find("linalg.fill"))
  if copy and product.streams then vectorize_rows(copy) end
end

---Computes a product one register block at a time, with the reduction innermost.
---@param op kiln.Handle
---@param target kiln.Target
---@return kiln.Handle # The outermost loop. The neighbours in it are still to be vectorized.
function M.schedule(op, target)
  -- A step may change the op's loops and maps, so each of these asks for the roles anew.
  local gathers = op:convolution() and operands.needs_patches(op, M.roles(op), target)
  local patches = gathers and op:im2col() or nil
  local makers = dot.prepare(op, target)
  local is_narrow = next(makers) ~= nil
  if not gathers and not is_narrow then
    local is_thin, tasks = kiln.try(thin.schedule, op, M.roles(op), target)
    if is_thin then return tasks end
  end
  if not is_narrow then operands.turn_left(op, M.roles(op), target) end
  local depth_tasks = not gathers and split_depth(op, M.roles(op), target)

  local product = M.roles(op)
  local size = sizes.choose(op, product, target)
  if depth_tasks then size.height = shapes.extent(product.rows) end
  local tasks, neighbours = distribute(op, product, size)
  fusion.fuse({ patches }, tasks)
  local loops = tile_to_blocks(op, product, size, tasks, neighbours)
  compute_blocks(op, product, size, loops, makers[product.right])
  return depth_tasks or tasks
end

return M
