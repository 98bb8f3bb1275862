-- What a task does between and after the reductions of its rows, as in a softmax or a layer norm.
-- These passes over data in the cache should be few and cheap, and hide the wait for the next rows.
local kiln = require "kiln"
local elementwise = require "kiln.elementwise"
local fusion = require "kiln.fusion"
local shapes = require "kiln.shapes"

local M = {}

local FARTHEST_FOLLOWER = 3 -- How many ops behind a reduction the work on its rows may resume.
local MOST_CHEAP_OPS = 2 -- Arithmetic that costs less than a store and a load.

local match = kiln.match
local pass = fusion.computes
local arithmetic = match.any("arith.addf", "arith.subf", "arith.mulf", "arith.divf", "arith.extf")
local free = match.any("arith.constant", "linalg.yield")

---Whether elementwise work on whole rows follows a reduction, perhaps after some on its results.
---@param op kiln.Handle
---@return boolean
function M.follows(op)
  local later = op
  for _ = 1, FARTHEST_FOLLOWER do
    later = later:consumers(pass)
    for _, it in ipairs(later) do
      if shapes.points(it) >= shapes.points(op) then return true end
    end
  end
  return false
end

---The elementwise ops of a task that work on whole rows.
---@param tasks kiln.Handle
---@return kiln.Handle
local function passes(tasks)
  return tasks:find(pass):filter(function(op) return op:parent() == tasks and #op:loops() > 1 end)
end

---Whether an op costs less than storing and loading its result, as subtracting the mean does.
---@param op kiln.Handle
---@return boolean
local function is_cheap(op)
  local work = op:find(~free)
  return shapes.full_inputs(op) == 1 and #work <= MOST_CHEAP_OPS and work:is(arithmetic)
end

---@param op kiln.Handle
local function recompute_in_readers(op)
  local readers = op:users(match.structured())
  if #readers < 2 or readers ~= op:users(fusion.reads) then return end
  kiln.try(function()
    for i = #readers, 2, -1 do
      readers[i]:fuse_elementwise({ only = function(it) return it == op end })
    end
  end)
end

---Whether the op reads a sum. Its last bits are open already, unlike those of other divisors.
---@param op kiln.Handle
---@return boolean
local function follows_sum(op)
  for _, reduction in ipairs(op:producers(match.reduction())) do
    local combiners = reduction:combiners()
    if combiners and combiners[1].kind == "add" then return true end
  end
  return false
end

---Saves passes, stores and divisions. Call it while the later reductions are still whole.
---@param tasks kiln.Handle
function M.tighten(tasks)
  for _, op in ipairs(passes(tasks):filter(is_cheap)) do
    recompute_in_readers(op)
  end
  for _, op in ipairs(passes(tasks)) do
    local along = shapes.result_loop(op)
    if along and follows_sum(op) then kiln.try(op.share_reciprocal, op, along.name) end
    fusion.in_place(op)
  end
end

---Vectorizes the first pass that is slow to compute, which meanwhile fetches the next task's rows.
---@param tasks kiln.Handle
---@param target kiln.Target
function M.overlap(tasks, target)
  local op = passes(tasks):filter(elementwise.is_slow)[1]
  if not op then return end
  local joins_later_pass = #op:users() > 0 and op:users() == op:users(pass)
  local is_cached = shapes.points(op) * shapes.lane_bytes(op, target) <= target.l2_bytes / 4
  if is_cached and not joins_later_pass then kiln.try(elementwise.vectorize, op, target, tasks) end
end

return M
