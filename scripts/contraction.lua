-- The strategy for matrix products and their kin, convolutions included. Each task takes a panel of
-- columns, copies its share of the right-hand operand, a slab at a time, to where it is contiguous
-- and stays in the L2 cache, and walks down the rows one block of registers at a time. Meanwhile
-- the next slab is on its way from memory.
local kiln = require "kiln"
local dot = require "kiln.contraction.dot"
local elementwise = require "kiln.elementwise"
local fusion = require "kiln.fusion"
local layout = require "kiln.reduction.layout"
local shapes = require "kiln.shapes"
local sizes = require "kiln.contraction.sizes"
local thin = require "kiln.contraction.thin"
local vectors = require "kiln.reduction.vectors"

local M = {}

---@class kiln.Product
---@field rows kiln.LoopInfo # Only the left operand runs along it.
---@field columns kiln.LoopInfo # Only the right operand and the result run along it.
---@field depth kiln.LoopInfo # The innermost reduction loop.
---@field right integer # Which input is the right operand.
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
  return { rows = rows, columns = columns, depth = depth, right = right, streams = streams }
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

---Transposes a left operand that lies along long rows, where each step of a block would need
---another page and the same set of the cache.
---@param op kiln.Handle
---@param product kiln.Product
---@param target kiln.Target
local function turn_left(op, product, target)
  local map, lanes = op:maps()[3 - product.right], shapes.lanes(op, target)
  local lies_across = map.projection and map.contiguous == product.rows.name
  if not lies_across or shapes.extent(product.rows) < 256 then return end
  local pays = shapes.extent(product.columns) >= 16 * lanes and shapes.extent(product.depth) >= 32
  if not pays then return end
  local copy = op:pack_operand(3 - product.right, { order = { product.depth.name } })
  elementwise.distribute(copy, target)
  elementwise.vectorize(copy, target)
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
---@field outer kiln.Handle # The tasks, and the loops over slabs.
---@field slab kiln.Handle # The innermost of them.
---@field down kiln.Handle
---@field across? kiln.Handle

---Tiles a task down to a block. The neighbours follow, unless there are several slabs.
---@param op kiln.Handle
---@param product kiln.Product
---@param size kiln.ProductSizes
---@param tasks kiln.Handle
---@param neighbours kiln.Handle[]
---@return kiln.ProductLoops
local function tile_to_blocks(op, product, size, tasks, neighbours)
  local outer, slab, k = tasks, tasks, product.depth.name
  if size.depth < (product.depth.bound or size.packs and math.huge or 0) then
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
  return { outer = outer, slab = slab, down = down, across = across }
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
    kiln.try(op.prefetch, op, 3 - product.right, { at = loops.outer + loops.down, over = chunks })
  end
  local first = product.streams and chunks or nil
  local copy, around = op:pack_operand(product.right, {
    at = loops.slab, order = { product.columns.name }, first = first,
  })
  if maker then dot.make_while_packing(maker, copy, product.streams) end
  return copy, loops.across and around[first and 2 or 1]
end

---Computes a product one register block at a time, with the reduction innermost.
---@param op kiln.Handle
---@param target kiln.Target
---@return kiln.Handle # The outermost loop. The neighbours in it are still to be vectorized.
function M.schedule(op, target)
  local patches = needs_patches(op, target) and op:im2col() or nil
  local makers = dot.prepare(op, target)
  if not patches and not next(makers) then
    local is_thin, tasks = kiln.try(thin.schedule, op, M.roles(op), target)
    if is_thin then return tasks end
  end
  if not next(makers) then turn_left(op, M.roles(op), target) end
  local blocks = not patches and split_depth(op, M.roles(op), target)
  local product = M.roles(op)
  local size = sizes.choose(op, product, target)
  if blocks then size.height = shapes.extent(product.rows) end
  local tasks, neighbours = distribute(op, product, size)
  fusion.fuse({ patches }, tasks)
  local loops = tile_to_blocks(op, product, size, tasks, neighbours)
  local copy, copies
  if size.packs then copy, copies = pack_slabs(op, product, size, loops, makers[product.right]) end

  op:tile(shapes.tile_sizes(op, "reduction", {}))
  if size.peels then tasks:peel({ along = "d" .. #tasks:loops() - 1 }) end
  if copies then copies:peel() end
  if loops.across then loops.across:peel() end
  loops.down:peel()
  op:vectorize()
  for _, fill in ipairs(loops.down:find("linalg.fill")) do
    kiln.try(fill.vectorize, fill)
  end
  if copy and product.streams then
    local ones = {}
    for i = 1, #copy[1]:loops() - 1 do
      ones[i] = 1
    end
    copy:tile(ones)
    copy:vectorize()
  end
  return blocks or tasks
end

return M
