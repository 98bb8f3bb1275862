-- The sizes in which a GPU's blocks, warps and threads take a matrix product.
local kiln = require "kiln"
local layout = require "kiln.reduction.layout"
local shapes = require "kiln.shapes"

local M = {}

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
  for _, loop in ipairs(op:loops()) do
    if loop.kind == "parallel" then
      count = count * math.ceil(shapes.extent(loop) / (sizes[loop.name] or 1))
    end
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
  local idle = math.floor(target.multiprocessors / tile_count(op, product, 64, 64))
  local splits = math.min(idle, shapes.extent(product.depth) // 512)
  return kiln.param("gpu_splits", { splits >= 4 and splits or 1, 1, 4 })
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
    if blocks >= 0.7 * target.multiprocessors then break end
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

---@param whole integer
---@param part integer
---@return integer
local function part_count(whole, part)
  return (whole + part - 1) // part
end

---Four warps to a block, and four stages, with which two blocks share a multiprocessor.
---@param op kiln.Handle
---@param product kiln.Product
---@param target kiln.Target
---@return kiln.GpuTile
function M.for_tensor_cores(op, product, target)
  local choices = { { 128, 128 }, { 128, 64 }, { 64, 64 }, { 32, 64 }, { 32, 32 } }
  local rows, columns, splits = block_shape(op, product, choices, 16, target)
  local bytes = op:inputs()[1]:type().bytes
  local row_bytes = 4 * (rows + columns) * 128 <= target.shared_bytes // 2 and 128 or 64
  local depth, stages = slabs(product, row_bytes // bytes, 32 // bytes, 4)
  local part_rows = kiln.param("gpu_warp_rows", { math.max(rows // 2, 16), 32 })
  local part_columns = kiln.param("gpu_warp_columns", { math.max(columns // 2, 16), 32 })
  return {
    on_tensor_cores = true,
    rows = rows,
    columns = columns,
    part_rows = part_rows,
    part_columns = part_columns,
    threads = part_count(rows, part_rows) * part_count(columns, part_columns) * target.warp_size,
    splits = splits,
    depth = depth,
    stages = stages,
  }
end

---Up to 256 threads to a block, each with four columns: one load of shared memory.
---@param op kiln.Handle
---@param product kiln.Product
---@param target kiln.Target
---@return kiln.GpuTile
function M.for_threads(op, product, target)
  local choices = { { 128, 64 }, { 64, 64 }, { 32, 64 }, { 32, 32 } }
  local rows, columns, splits = block_shape(op, product, choices, 4, target)
  local depth, stages = slabs(product, 16, 1, 2)
  local part_columns = kiln.param("gpu_thread_columns", { 4, 8 })
  local part_rows = math.max(rows * columns // part_columns // 256, 1)
  part_rows = kiln.param("gpu_thread_rows", { part_rows, 4, 8 })
  local parts = part_count(rows, part_rows) * part_count(columns, part_columns)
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
