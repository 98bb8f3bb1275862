-- The strategy for matrix products and their kin on a GPU, convolutions included. Each block takes
-- a tile of the result and walks along the sum in slabs, which it copies to shared memory some
-- steps ahead. Its warps multiply them on tensor cores if they may, and else its threads do.
local kiln = require "kiln"
local epilogue = require "kiln.gpu.epilogue"
local fusion = require "kiln.fusion"
local groups = require "kiln.gpu.groups"
local patches = require "kiln.gpu.patches"
local shapes = require "kiln.shapes"
local tiles = require "kiln.gpu.tiles"

local M = {}

-- After each row of a block's result, so that the fragments of four rows go to different banks.
local PADDING = 8

local match = kiln.match
local elementwise = match.elementwise()
local cast = match.any("arith.extf", "arith.truncf", "arith.extsi", "arith.extui", "arith.sitofp")
local cheap = elementwise & (match.copy() | match.body(cast))

---@param op kiln.Handle
---@param names string[]
---@return kiln.LoopInfo? # The last of those with the most trips, if it has more than one.
local function longest(op, names)
  local loops, best = op:loops(), nil
  for _, name in ipairs(names) do
    if shapes.extent(loops[name]) >= (best and shapes.extent(best) or 2) then best = loops[name] end
  end
  return best
end

---Finds the loops that a block's tile spans, or refuses an op that is better seen as a reduction.
---@param op kiln.Handle
---@return kiln.Product
function M.roles(op)
  local found = op:contraction()
  local rows, columns = found and longest(op, found.m), found and longest(op, found.n)
  if not rows or not columns then kiln.refuse("it has a single row or column", op) end
  ---@cast rows -nil
  ---@cast columns -nil
  if shapes.points(op) == 0 then kiln.refuse("it has nothing to multiply", op) end
  local depth, right = nil, 2
  for _, loop in ipairs(op:loops()) do
    if loop.kind == "reduction" and (loop.size ~= 1 or not depth) then depth = loop end
  end
  -- The columns are whichever of the two comes later in the result.
  for _, name in ipairs(op:maps()[3].loops) do
    if name == rows.name then break end
    if name == columns.name then
      rows, columns, right = columns, rows, 1
      break
    end
  end
  return { rows = rows, columns = columns, depth = depth, left = 3 - right, right = right }
end

---Fuses those producers of which a trip then computes at most `limit` elements. Behind a reshape,
---it may have to compute far more than it needs.
---@param producers kiln.Handle[]
---@param loop kiln.Handle
---@param limit integer
local function fuse_if_small(producers, loop, limit)
  for _, producer in ipairs(producers) do
    kiln.try(function()
      producer:fuse_into(loop)
      for _, copy in ipairs(producer:filter(function(it) return loop:contains(it) end)) do
        if not shapes.fits(copy, limit) then kiln.refuse("too much of it would be computed") end
      end
    end)
  end
end

---@param op kiln.Handle
---@return kiln.Handle[] # The casts and copies that make its inputs, and nothing else's.
local function cheap_producers(op)
  local found = {}
  for i = 1, 2 do
    local producer = op:producer(i)
    if #producer == 1 and producer:is(cheap) and producer:users() == op then
      found[#found + 1] = producer
    end
  end
  return found
end

---Gives each block a tile of the result, with the ops that make its init and those that follow.
---@param op kiln.Handle
---@param product kiln.Product
---@param tile kiln.GpuTile
---@param target kiln.Target
---@return kiln.Handle # The loop.
local function distribute(op, product, tile, target)
  local rows, columns, neighbours = product.rows.name, product.columns.name, fusion.producers(op)
  local sizes = shapes.tile_sizes(op, "parallel", {})
  sizes[rows], sizes[columns] = tile.rows, tile.columns
  local blocks =
    op:tile(sizes, { parallel = true, order = shapes.order_ending_in(op, { rows, columns }) })
  fuse_if_small(neighbours, blocks, tile.rows * tile.columns)
  local own = tile.rows * (tile.columns + PADDING) * op:inits()[1]:type().bytes
  epilogue.fuse(blocks, target.shared_bytes - own)
  blocks:map("blocks", { threads = tile.threads, band = kiln.param("gpu_band", { 8, 1, 16 }) })
  return blocks
end

---Gives each block a tile of one part of the sum. What merges the parts is left to be scheduled.
---@param op kiln.Handle
---@param product kiln.Product
---@param tile kiln.GpuTile
---@return kiln.Handle # The loop.
local function distribute_parts(op, product, tile)
  local sizes = { [product.rows.name] = tile.rows, [product.columns.name] = tile.columns }
  local blocks = groups.split(op, product.depth.name, tile.splits, tile.depth, sizes)
  blocks:map("blocks", { threads = tile.threads })
  return blocks
end

---Whether the sum starts from +0, and so is never the -0 that adding zeros would change.
---@param op kiln.Handle
---@return boolean
local function starts_from_zero(op)
  local value = op:inits()[1]:constant()
  return value == 0 and 1 / value > 0
end

---Rounds the block's work up to whole tiles, and cuts its sum into slabs.
---@param op kiln.Handle
---@param product kiln.Product
---@param tile kiln.GpuTile
---@param factors kiln.Handle[] # The producers of its inputs to take along.
---@return kiln.Handle # The loop over the slabs.
local function cut_into_slabs(op, product, tile, factors)
  local multiples = {
    [product.rows.name] = tile.rows,
    [product.columns.name] = tile.columns,
    [product.depth.name] = tile.depth,
  }
  -- `cp.async` can pad only with zeros.
  local is_whole = product.depth.size and product.depth.size % tile.depth == 0
  local takes_zeros = tile.on_tensor_cores or is_whole or starts_from_zero(op)
  op:pad(multiples, { value = takes_zeros and 0 or nil })
  op:promote(3, { padding = tile.on_tensor_cores and PADDING or nil })
  local sizes = shapes.tile_sizes(op, "reduction", {})
  sizes[product.depth.name] = tile.depth
  local loops = { op:tile(sizes) }
  fuse_if_small(factors, loops[#loops], math.max(tile.rows, tile.columns) * tile.depth)
  return loops[#loops]
end

---@param op kiln.Handle
---@param product kiln.Product
---@param tile kiln.GpuTile
---@return kiln.Handle # The loop over the warps' or threads' parts.
local function cut_into_parts(op, product, tile)
  local rows, columns = product.rows.name, product.columns.name
  return op:tile({ [rows] = tile.part_rows, [columns] = tile.part_columns },
    { parallel = true, order = { rows, columns } })
end

---@param op kiln.Handle
---@param product kiln.Product
---@param tile kiln.GpuTile
local function multiply_on_tensor_cores(op, product, tile)
  op:promote(1, { swizzle = true })
  op:promote(2, { swizzle = true })
  cut_into_parts(op, product, tile):map("warps")
  op:mma()
end

---Neighbouring threads read along a row of the right operand, so that is how its tile lies.
---@param op kiln.Handle
---@param product kiln.Product
---@param tile kiln.GpuTile
---@param target kiln.Target
local function multiply_on_threads(op, product, tile, target)
  for i = 1, 2 do
    local padding = target.vector_bytes // op:inputs()[i]:type().bytes
    local order = i == product.right and { product.columns.name } or nil
    op:promote(i, { padding = padding, order = order })
  end
  cut_into_parts(op, product, tile):map("threads")
  op:vectorize()
end

---@param op kiln.Handle
---@param product kiln.Product
---@param tile kiln.GpuTile
---@param factors kiln.Handle[]
---@param target kiln.Target
local function schedule_with(op, product, tile, factors, target)
  local share_out = tile.splits > 1 and distribute_parts or distribute
  local blocks = share_out(op, product, tile, target)
  local slabs = cut_into_slabs(op, product, tile, factors)
  local multiply = tile.on_tensor_cores and multiply_on_tensor_cores or multiply_on_threads
  multiply(op, product, tile, target)
  if tile.stages > 1 then slabs:pipeline({ depth = tile.stages - 1 }) end
  epilogue.schedule(blocks, target, tile.threads)
end

---Computes a contraction or a convolution, with its neighbours, in a launch of its own.
---@param op kiln.Handle
---@param target kiln.Target
---@return "tensor_core"|"simt"
function M.schedule(op, target)
  if op:is(match.pooling()) then kiln.refuse("a pooling multiplies nothing", op) end
  -- An argument is never written. This way each block copies its own part of one.
  if #op:producer(3) == 0 then op:pack_operand(3) end
  local factors = op:is(match.contraction()) and cheap_producers(op) or { patches.gather(op) }
  if #op:contraction().k > 1 and #factors == 0 then
    kiln.try(op.collapse_loops, op, op:contraction().k)
  end
  local product = M.roles(op)
  if tiles.suits_tensor_cores(op, target) then
    schedule_with(op, product, tiles.for_tensor_cores(op, product, target), factors, target)
    return "tensor_core"
  end
  schedule_with(op, product, tiles.for_threads(op, product, target), factors, target)
  return "simt"
end

return M
