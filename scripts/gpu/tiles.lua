-- The sizes in which a GPU's blocks, warps and threads take a matrix product.
local kiln = require "kiln"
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

---The first of some tiles that gives most multiprocessors a block, or else the last.
---@param op kiln.Handle
---@param product kiln.Product
---@param choices integer[][]
---@param least integer
---@param target kiln.Target
---@return integer rows, integer columns
local function block_shape(op, product, choices, least, target)
  local rows, columns
  for _, choice in ipairs(choices) do
    rows, columns = fit(choice[1], product.rows, least), fit(choice[2], product.columns, least)
    local sizes, blocks = { [product.rows.name] = rows, [product.columns.name] = columns }, 1.0
    for _, loop in ipairs(op:loops()) do
      if loop.kind == "parallel" then
        blocks = blocks * math.ceil(shapes.extent(loop) / (sizes[loop.name] or 1))
      end
    end
    if blocks >= 0.75 * target.multiprocessors then break end
  end
  return kiln.param("gpu_block_rows", { rows, 64, 128 }),
    kiln.param("gpu_block_columns", { columns, 64, 128 })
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
  local choices = { { 128, 128 }, { 128, 64 }, { 64, 64 }, { 32, 64 }, { 32, 32 } }
  local rows, columns = block_shape(op, product, choices, 16, target)
  local bytes = op:inputs()[1]:type().bytes
  local row_bytes = 4 * (rows + columns) * 128 <= target.shared_bytes // 2 and 128 or 64
  local depth, stages = slabs(product, row_bytes // bytes, 32 // bytes, 4)
  local part_rows = kiln.param("gpu_warp_rows", { math.max(rows // 2, 16), 32 })
  local part_columns = kiln.param("gpu_warp_columns", { math.max(columns // 2, 16), 32 })
  return {
    on_tensor_cores = true,
    rows = rows,
    columns = columns,
    part_rows = math.min(part_rows, rows),
    part_columns = math.min(part_columns, columns),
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
  local rows, columns = block_shape(op, product, choices, 4, target)
  local depth, stages = slabs(product, 16, 1, 2)
  local part_columns = math.min(kiln.param("gpu_thread_columns", { 4, 8 }), columns)
  local part_rows = math.max(rows * columns // part_columns // 256, 1)
  return {
    on_tensor_cores = false,
    rows = rows,
    columns = columns,
    part_rows = math.min(kiln.param("gpu_thread_rows", { part_rows, 4, 8 }), rows),
    part_columns = part_columns,
    depth = depth,
    stages = stages,
  }
end

return M
