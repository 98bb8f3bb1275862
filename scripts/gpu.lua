-- The schedule that kiln applies to a dispatch for a GPU when it is given none. Contractions and
-- reductions go first and take their neighbours along; the elementwise ops that are left follow.
-- All else takes the fallback, which keeps its order and is parallel where that is proved.
local kiln = require "kiln"
local contraction = require "kiln.gpu.contraction"
local elementwise = require "kiln.gpu.elementwise"
local fusion = require "kiln.fusion"
local handles = require "kiln.handles"
local reduction = require "kiln.gpu.reduction"
local shapes = require "kiln.shapes"
local threads = require "kiln.gpu.threads"

local M = {}

local QUICK_ON_ONE_THREAD = 1024 -- Points that are not worth a word in the listing.

local match = kiln.match
local multiplies = match.contraction() | match.convolution()
local sequential = match.any("scf.for", "scf.while")
local any_loop = sequential | "scf.forall"
-- In a loop that the program came with, a launch or a barrier would cost more than such an op does.
local tiny = match.all(function(op)
  return #op:parent(any_loop) > 0 and shapes.fits(op, threads.UNROLLED)
end)
local free = threads.waiting & function(op) return #op:parent("scf.forall") == 0 end & ~tiny

---What is being scheduled, and what has become of it so far.
---@class kiln.GpuWork
---@field func kiln.Handle
---@field target kiln.Target
---@field among kiln.Matcher # Takes the ops to schedule.
---@field strategy? string
---@field reason? string # Why something runs one step after another.
---@field taken? string # The strategy of the first reduction that took the one it was asked to.
---@field refusal? string # Why another refused it.

---@param func kiln.Handle
---@return boolean # Whether the program came with any loop.
---@return string? # Why one of them is not parallel.
local function parallelize_loops(func)
  local has_loops, reason = false, nil
  for _, loop in ipairs(func:find(any_loop)) do
    local is_outermost = #loop:parent(sequential | match.structured()) == 0
    has_loops = has_loops or is_outermost
    if is_outermost and loop:is(sequential) and not kiln.try(loop.parallelize, loop) then
      reason = reason or ("the trips of %s run in order"):format(loop:name())
    end
  end
  return has_loops, reason
end

---One that is refused, such as a product with a vector, is a reduction like any other.
---@param work kiln.GpuWork
local function schedule_products(work)
  for _, op in ipairs(work.func:find(multiplies & free & work.among)) do
    local ok, name = kiln.try(contraction.schedule, op, work.target)
    if ok then work.strategy = work.strategy or ("contraction." .. name) end
  end
end

---@param work kiln.GpuWork
---@param op kiln.Handle
---@param is_written boolean # The parameter `reduction` is not for the merge of a split.
---@return string? # The name of the strategy.
local function schedule_reduction(work, op, is_written)
  local is_alone = #threads.parallel_loops(op) == 0 and not shapes.fits(op, QUICK_ON_ONE_THREAD)
  local name, why = reduction.schedule(op, work.target, is_written)
  if not name then
    work.reason = work.reason or why
  elseif why then
    work.refusal = work.refusal or why
  elseif is_written then
    work.taken = work.taken or name
  end
  if name == "thread" and is_alone then
    work.reason = work.reason or "a reduction to one element keeps its order, on one thread"
  end
  return name
end

---In program order. A split leaves a merge, which is a new reduction to be found.
---@param work kiln.GpuWork
local function schedule_reductions(work)
  local func, pending = work.func, free & work.among & threads.reduces
  reduction.merge_producers(func:find(threads.waiting & work.among), work.target)
  local written, done = func:find(pending), func - func
  repeat
    local has_split = false
    for op in handles.each(func:find(pending) - done, pending) do
      has_split = schedule_reduction(work, op, written:contains(op)) == "split_k"
      done = done + op
      if has_split then break end
    end
  until not has_split
  if work.taken then
    work.strategy = work.strategy or ("reduction." .. work.taken)
  elseif work.refusal then
    kiln.refuse("the reduction strategy " .. work.refusal, written)
  end
end

---@param work kiln.GpuWork
local function schedule_the_rest(work)
  local rest = work.func:find(threads.waiting & work.among & ~tiny)
  for op in handles.last_first(rest, threads.waiting) do
    local is_own = #op:parent(any_loop) == 0 and not threads.reduces(op)
    local strategy = is_own and elementwise.schedule or threads.spread
    local ok, result = kiln.try(strategy, op, work.target)
    if ok and is_own then work.strategy = work.strategy or result end
    if not ok then work.reason = work.reason or result.message end
  end
end

---Gives one op, and the neighbours that can join it, their launches.
---@param op kiln.Handle
---@param target kiln.Target
---@return string # The name of the strategy.
function M.schedule(op, target)
  local func = op:parent("func.func")
  local others = func:find(threads.waiting) - op
  local among = match.any(threads.group, function(it) return not (others - op):contains(it) end)
  local work = { func = func, target = target, among = among }
  schedule_products(work)
  schedule_reductions(work)
  schedule_the_rest(work)
  return work.strategy or "fallback"
end

---@param func kiln.Handle
---@param target kiln.Target
---@return string strategy # That of the most important op, or `"fallback"`.
---@return string? reason # Why something runs one step after another.
function M.dispatch(func, target)
  fusion.decompose(func)
  local work = { func = func, target = target, among = match.structured() }
  local has_loops, reason = parallelize_loops(func)
  schedule_products(work)
  schedule_reductions(work)
  if has_loops and not work.strategy then work.strategy, work.reason = "fallback", reason end
  schedule_the_rest(work)
  return work.strategy or "fallback", work.reason
end

return M
