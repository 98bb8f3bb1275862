-- Turns a convolution into a matrix product for a GPU, whose blocks gather its patches as they go.
local kiln = require "kiln"

local M = {}

local elementwise = kiln.match.elementwise()

---Makes one loop of those with which an op walks some neighbouring dimensions of an operand.
---@param op kiln.Handle
---@param operand integer
---@param first integer
---@param count integer
local function collapse_along(op, operand, first, count)
  local loops = table.move(op:maps()[operand].loops, first, first + count - 1, 1, {})
  for _, name in ipairs(loops) do
    if not name then return end
  end
  if count > 1 then kiln.try(op.collapse_loops, op, loops) end
end

---@param op kiln.Handle
---@param operand integer
---@param role string
---@return integer # The operand's dimension along the loop of that role.
local function dimension_of(op, operand, role)
  local dim = 1
  while op:maps()[operand].loops[dim] ~= op:loops()[role].name do
    dim = dim + 1
  end
  return dim
end

---Makes a contraction of a convolution. The op that gathers its patches, the one that makes its
---init and those that follow it get its shapes, so that they can share its loops.
---@param op kiln.Handle
---@return kiln.Handle # The first of those.
function M.gather(op)
  local image, rank = 3 - op:convolution().filter, #op:maps()[3].loops
  local patches = op:im2col()
  local depth_loops = #patches:loops() - #op:maps()[image].loops + 1
  collapse_along(patches, 1, dimension_of(op, image, "k"), depth_loops)
  local first, count = dimension_of(op, 3, "m"), rank - #op:maps()[3].loops + 1
  local init = op:producer(3):filter(elementwise)
  if #init == 1 and #init:loops() == rank then collapse_along(init, #init:maps(), first, count) end
  for _, consumer in ipairs(op:consumers(elementwise)) do
    for i, map in ipairs(consumer:maps()) do
      if #map.loops == rank and consumer:producer(i) == op then
        collapse_along(consumer, i, first, count)
        break
      end
    end
  end
  return patches
end

return M
