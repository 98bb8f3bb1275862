-- The strategy for a reduction that later sums depend on, as in a softmax, a log-sum-exp or a
-- variance: all of them pass over the data together, in blocks that stay in the L1 cache.
local kiln = require "kiln"
local fusion = require "kiln.fusion"
local layout = require "kiln.reduction.layout"
local shapes = require "kiln.shapes"
local tasks = require "kiln.reduction.tasks"

local M = {}

-- The shortest blocks: in vectors where the data lies along the axis, and else in rows.
local FEWEST_VECTORS, FEWEST_ROWS = 32, 8

local match = kiln.match
local dependent_sum = match.dependent_sum()

---What `kiln.match.dependent_sum` captures at the last sum that depends on a reduction.
---@param first kiln.Handle
---@return table<string, kiln.Handle>?
local function chain_from(first)
  local sums = first:parent():find(dependent_sum)
  for i = #sums, 1, -1 do
    local parts = sums[i]:match(dependent_sum)
    if parts and parts.first == first then return parts end
  end
  return nil
end

---The same, or a refusal that says why there is no such sum.
---@param first kiln.Handle
---@return table<string, kiln.Handle>
function M.require_chain(first)
  local parts = chain_from(first)
  if parts then return parts end
  local others = first:parent():find(match.reduction()) - first
  local why = #others > 0 and others[#others]:explain(dependent_sum)
  local message = "no sum depends on it as on a maximum or a mean"
  return kiln.refuse(why and message .. "; " .. why or message, first)
end

---Whether one pass saves a trip to memory: a row does not fit in the cache, and only the sums need
---what is computed from each element. Rows must also be enough for the threads. Squares cost so
---little that a second pass over the L3 cache is the faster way.
---@param first kiln.Handle
---@param target kiln.Target
---@return boolean
function M.pays(first, target)
  local along = layout.along(first)
  local length = along and along.bound or 0
  local bytes = length * first:inits()[1]:type().bytes
  if target.exact or bytes <= target.l2_bytes then return false end
  if tasks.needs_blocks(first, target) then return false end
  local parts = chain_from(first)
  if not parts then return false end
  local is_variance = first:combiners()[1].kind == "add"
  if is_variance and bytes <= target.l3_bytes then return false end
  local function is_on_elements(op) return shapes.points(op) >= shapes.points(first) end
  local between = (parts.ops - parts.sums - first):filter(is_on_elements)
  return #(fusion.readers(between) - parts.ops) == 0
end

---How many steps along the axis read up to half of the L1 cache. Rows get long runs in any case.
---@param first kiln.Handle
---@param target kiln.Target
---@return integer
local function block_size(first, target)
  local axis, along = layout.reductions(first)[1], layout.along(first)
  local step_elements = math.max(shapes.points(first) / math.max(shapes.extent(axis), 1), 1)
  local step_bytes = step_elements * shapes.lane_bytes(first, target)
  local is_along = along and along.name == axis.name
  local steps = is_along and FEWEST_VECTORS * shapes.lanes(first, target) or FEWEST_ROWS
  while 2 * steps * step_bytes <= target.l1_bytes / 2 do
    steps = 2 * steps
  end
  return kiln.param("online_block", { steps, 256, 1024, 16384 })
end

---Gives a reduction its tasks, and one loop with the sums that depend on it.
---@param first kiln.Handle
---@param target kiln.Target
---@return kiln.Handle # The reductions of one block, which are still to be vectorized.
function M.schedule(first, target)
  M.require_chain(first).ops:absorb_reshapes()
  tasks.by_results(first, target)
  first:parent():cse()
  local parts = M.require_chain(first)
  local blocks = parts.root:reduce_online(block_size(first, target))
  local function is_in_blocks(op) return op:parent() == blocks end
  for _, input in ipairs(first:producers(match.elementwise())) do
    if input:users(fusion.reads):is(is_in_blocks) then
      fusion.take_producers(input:union(table.unpack(fusion.producers(input))), blocks)
    end
  end
  return first + parts.sums
end

return M
