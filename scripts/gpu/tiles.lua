-- The sizes in which a GPU's blocks, warps and threads take a matrix product.
local kiln = require "kiln"
local layout = require "kiln.reduction.layout"
local shapes = require "kiln.shapes"
local threads = require "kiln.gpu.threads"

local M = {}

-- A block's tiles, as rows and columns, the best first.
local TENSOR_CORE_TILES = { { 128, 128 }, { 128, 64 }, { 64, 64 }, { 32, 64 }, { 32, 32 } }
local THREAD_TILES = { { 128, 64 }, { 64, 64 }, { 32, 64 }, { 32, 32 } }
local BUSY_SHARE = 0.7 -- Of the multiprocessors, which a tile must give a block each.

-- Splits of the sum
local USUAL_TILE = 64 -- By which to count the blocks that the result alone gives.
local SHALLOWEST_SPLIT, FEWEST_SPLITS = 512, 4

-- Tensor cores
local STEP_ROWS, STEP_BYTES = 16, 32 -- Of an instruction; the second is along the sum.
local WIDE_ROW_BYTES, NARROW_ROW_BYTES = 128, 64 -- Of a slab.
local TENSOR_CORE_STAGES = 4

-- Threads
local THREAD_COLUMNS = 4 -- One load of shared memory.
local THREAD_DEPTH, THREAD_STAGES = 16, 2

local body = kiln.match.body
local plain_product = body("arith.extf", "arith.extf", "arith.mulf", "arith.addf") |
  body("arith.mulf", "arith.addf") | body("arith.extf", "arith.extf", "math.fma") | body("math.fma")

---@class kiln.GpuTile
---@field on_tensor_cores boolean
---@field rows integer # Of a block's tile of the result.
---@field columns integer
---@field part_rows integer # Of a warp's part of that on tensor cores, else of a thread's.
---@field part_columns integer
---@field threads integer # In a block.
---@field splits integer # How many blocks share the sum of one tile.
---@field depth integer # Of a slab of the sum.
---@field stages integer # How many slabs are in shared memory at a time.

---Whether tensor cores may compute a contraction: they multiply short floats into f32.
---@param op kiln.Handle
---@param target kiln.Target
---@return boolean
function M.suits_tensor_cores(op, target)
  local element = op:inputs()[1]:type().element
  local is_short = element == "f16" or element == "bf16" or element == "f32" and target.allows_tf32
  if target.exact or not is_short or op:inputs()[2]:type().element ~= element then return false end
  if op:inits()[1]:type().element ~= "f32" or not op:is(plain_product) then return false end
  return kiln.param("gpu_tensor_cores", { true, false })
end

---@param size integer # A power of two.
---@param loop kiln.LoopInfo
---@param least integer
---@return integer # The size, halved for as long as it covers the loop.
local function fit(size, loop, least)
  while size > least and size >= 2 * shapes.extent(loop) do
    size = size // 2
  end
  return size
end

---@param op kiln.Handle
---@param product kiln.Product
---@param rows integer
---@param columns integer
---@return number # How many such tiles the result has.
local function tile_count(op, product, rows, columns)
  local sizes, count = { [product.rows.name] = rows, [product.columns.name] = columns }, 1.0
  for _, loop in ipairs(shapes.loops(op, "parallel")) do
    count = count * math.ceil(shapes.extent(loop) / (sizes[loop.name] or 1))
  end
  return count
end

---A long sum is split if the result alone would leave most multiprocessors idle.
---@param op kiln.Handle
---@param product kiln.Product
---@param target kiln.Target
---@return integer
local function split_count(op, product, target)
  if not layout.may_reorder(op, target) then return 1 end
  local idle = math.floor(target.multiprocessors / tile_count(op, product, USUAL_TILE, USUAL_TILE))
  local splits = math.min(idle, shapes.extent(product.depth) // SHALLOWEST_SPLIT)
  return kiln.param("gpu_splits", { splits >= FEWEST_SPLITS and splits or 1, 1, 4 })
end

---The first of some tiles that gives most multiprocessors a block, or else the last.
---@param op kiln.Handle
---@param product kiln.Product
---@param choices integer[][]
---@param least integer
---@param target kiln.Target
---@return integer rows, integer columns, integer splits
local function block_shape(op, product, choices, least, target)
  local splits, rows, columns = split_count(op, product, target), 0, 0
  for _, choice in ipairs(choices) do
    rows, columns = fit(choice[1], product.rows, least), fit(choice[2], product.columns, least)
    local blocks = splits * tile_count(op, product, rows, columns)
    if blocks >= BUSY_SHARE * target.multiprocessors then break end
  end
  rows = kiln.param("gpu_block_rows", { rows, 64, 128 })
  return rows, kiln.param("gpu_block_columns", { columns, 64, 128 }), splits
end

---A sum that takes no more room than the stages would is one slab.
---@param product kiln.Product
---@param depth integer
---@param multiple integer # What a slab's depth must be a multiple of.
---@param stages integer
---@return integer depth, integer stages
local function slabs(product, depth, multiple, stages)
  local whole = product.depth.bound
  if whole and whole <= depth * stages then
    depth, stages = shapes.round_up(whole, multiple), 1
  end
  depth = kiln.param("gpu_block_depth", { depth, 16, 32 })
  return depth, kiln.param("gpu_stages", { stages, 2, 3 })
end

---Four warps to a block, and four stages, with which two blocks share a multiprocessor.
---@param op kiln.Handle
---@param product kiln.Product
---@param target kiln.Target
---@return kiln.GpuTile
function M.for_tensor_cores(op, product, target)
  local rows, columns, splits = block_shape(op, product, TENSOR_CORE_TILES, STEP_ROWS, target)
  local bytes = op:inputs()[1]:type().bytes
  local wide_bytes = TENSOR_CORE_STAGES * (rows + columns) * WIDE_ROW_BYTES
  local row_bytes = wide_bytes <= target.shared_bytes // 2 and WIDE_ROW_BYTES or NARROW_ROW_BYTES
  local depth, stages = slabs(product, row_bytes // bytes, STEP_BYTES // bytes, TENSOR_CORE_STAGES)
  local part_rows = kiln.param("gpu_warp_rows", { math.max(rows // 2, STEP_ROWS), 32 })
  local part_columns = kiln.param("gpu_warp_columns", { math.max(columns // 2, STEP_ROWS), 32 })
  local parts = shapes.ceil_div(rows, part_rows) * shapes.ceil_div(columns, part_columns)
  return {
    on_tensor_cores = true,
    rows = rows,
    columns = columns,
    part_rows = part_rows,
    part_columns = part_columns,
    threads = parts * target.warp_size,
    splits = splits,
    depth = depth,
    stages = stages,
  }
end

---Up to the usual number of threads to a block, each with a few columns of some rows.
---@param op kiln.Handle
---@param product kiln.Product
---@param target kiln.Target
---@return kiln.GpuTile
function M.for_threads(op, product, target)
  local rows, columns, splits = block_shape(op, product, THREAD_TILES, THREAD_COLUMNS, target)
  local depth, stages = slabs(product, THREAD_DEPTH, 1, THREAD_STAGES)
  local part_columns = kiln.param("gpu_thread_columns", { THREAD_COLUMNS, 8 })
  local part_rows = math.max(rows * columns // part_columns // threads.BLOCK, 1)
  part_rows = kiln.param("gpu_thread_rows", { part_rows, 4, 8 })
  local parts = shapes.ceil_div(rows, part_rows) * shapes.ceil_div(columns, part_columns)
  return {
    on_tensor_cores = false,
    rows = rows,
    columns = columns,
    part_rows = part_rows,
    part_columns = part_columns,
    threads = shapes.round_up(parts, target.warp_size),
    splits = splits,
    depth = depth,
    stages = stages,
  }
end

return M
