-- Rearranges a product's operands beforehand, where they lie too badly for blocks of registers.
local elementwise = require "kiln.elementwise"
local shapes = require "kiln.shapes"

local M = {}

local FEWEST_CHANNELS = 64 -- Output channels that pay for gathering a convolution's patches.
-- A left operand is worth transposing for a product of at least this size.
local TURNED = { rows = 256, vectors = 16, depth = 32 }

---Whether a convolution's vectors would run along rows of the image that are short or strided, as
---they may with the channels first, and it has enough output channels to pay for gathering patches.
---@param op kiln.Handle
---@param product kiln.Product
---@param target kiln.Target
---@return boolean
function M.needs_patches(op, product, target)
  local window = op:convolution()
  if not window or shapes.extent(product.rows) < FEWEST_CHANNELS then return false end
  local is_short = shapes.extent(product.columns) <= shapes.lanes(op, target) / 2
  for i, name in ipairs(window.image) do
    if name == product.columns.name then return is_short or window.strides[i] > 1 end
  end
  return false
end

---Transposes a left operand that lies along long rows, where each step of a block would need
---another page and the same set of the cache.
---@param op kiln.Handle
---@param product kiln.Product
---@param target kiln.Target
function M.turn_left(op, product, target)
  local map = op:maps()[product.left]
  local lies_across = map.projection and map.contiguous == product.rows.name
  local pays = shapes.extent(product.rows) >= TURNED.rows
    and shapes.extent(product.columns) >= TURNED.vectors * shapes.lanes(op, target)
    and shapes.extent(product.depth) >= TURNED.depth
  if not (lies_across and pays) then return end
  local copy = op:pack_operand(product.left, { order = { product.depth.name } })
  elementwise.distribute(copy, target)
  elementwise.vectorize(copy, target)
end

return M
