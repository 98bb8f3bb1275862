-- The schedule that kiln applies to a dispatch for a GPU when it is given none. Contractions and
-- reductions go first and take their neighbours along; the elementwise ops that are left follow.
-- All else takes the fallback, which keeps its order and is parallel where that is proved.
local kiln = require "kiln"
local bodies = require "kiln.gpu.bodies"
local contraction = require "kiln.gpu.contraction"
local elementwise = require "kiln.gpu.elementwise"
local reduction = require "kiln.gpu.reduction"
local shapes = require "kiln.shapes"
local threads = require "kiln.gpu.threads"

local M = {}

local match = kiln.match
local multiplies = match.contraction() | match.convolution()
local composite =
  match.any("linalg.softmax", "linalg.pack", "linalg.unpack", "tensor.concat", "tensor.pad")
local sequential = match.any("scf.for", "scf.while")
local any_loop = sequential | "scf.forall"
-- In a loop that the program came with, a launch or a barrier would cost more than such an op does.
local tiny = match.all(function(op)
  return #op:parent(any_loop) > 0 and shapes.fits(op, threads.UNROLLED)
end)
local free = threads.waiting & function(op) return #op:parent("scf.forall") == 0 end & ~tiny

---What a dispatch has taken so far.
---@class kiln.GpuOutcome
---@field strategy? string
---@field reason? string
---@field has_loops? boolean # Whether the program came with any.
---@field in_order? string # The name of one whose trips depend on each other.

---@param func kiln.Handle
---@param outcome kiln.GpuOutcome
local function parallelize_loops(func, outcome)
  for _, loop in ipairs(func:find(any_loop)) do
    local is_outermost = #loop:parent(sequential | match.structured()) == 0
    outcome.has_loops = outcome.has_loops or is_outermost
    if is_outermost and loop:is(sequential) and not kiln.try(loop.parallelize, loop) then
      outcome.in_order = outcome.in_order or loop:name()
    end
  end
end

---One that is refused, such as a product with a vector, is a reduction like any other.
---@param func kiln.Handle
---@param target kiln.Target
---@param outcome kiln.GpuOutcome
local function schedule_products(func, target, outcome)
  for _, op in ipairs(func:find(multiplies & free)) do
    local ok, name = kiln.try(contraction.schedule, op, target)
    outcome.strategy = outcome.strategy or ok and "contraction." .. name or nil
  end
end

---@param func kiln.Handle
---@param target kiln.Target
---@param outcome kiln.GpuOutcome
local function schedule_reductions(func, target, outcome)
  local written, taken, refusal = func:find(free & threads.reduces), nil, nil
  local given_up = func:find("func.func")
  while true do
    local op = (func:find(free & threads.reduces) - given_up)[1]
    if not op then break end
    local is_written = written:contains(op)
    local is_alone = #threads.parallel_loops(op) == 0 and not shapes.fits(op, 1024)
    local name, why = reduction.schedule(op, target, is_written)
    given_up = given_up + op
    if name == "thread" and is_alone then
      outcome.reason = outcome.reason or "a reduction to one element keeps its order, on one thread"
    end
    if not name then outcome.reason = outcome.reason or why end
    if name and why then refusal = refusal or why elseif is_written then taken = taken or name end
  end
  if refusal and not taken then kiln.refuse("the reduction strategy " .. refusal, written) end
  outcome.strategy = outcome.strategy or taken and "reduction." .. taken
end

---@param func kiln.Handle
---@param target kiln.Target
---@param outcome kiln.GpuOutcome
local function schedule_the_rest(func, target, outcome)
  for _, op in ipairs(bodies.last_first(func:find(threads.waiting & ~tiny))) do
    if #op == 1 and op:is(threads.waiting) then
      local is_own = #op:parent(any_loop) == 0 and not threads.reduces(op)
      local ok, result = kiln.try(is_own and elementwise.schedule or threads.spread, op, target)
      if ok and is_own then outcome.strategy = outcome.strategy or result end
      if not ok then outcome.reason = outcome.reason or result.message end
    end
  end
end

---@param func kiln.Handle
---@param target kiln.Target
---@return string? strategy # That of the most important op, or `"fallback"`.
---@return string? reason # Why something runs one step after another.
function M.dispatch(func, target)
  for _, op in ipairs(func:find(composite)) do
    kiln.try(op.decompose, op)
  end
  local outcome = {} ---@type kiln.GpuOutcome
  parallelize_loops(func, outcome)
  schedule_products(func, target, outcome)
  reduction.merge_producers(func, target)
  schedule_reductions(func, target, outcome)
  if outcome.has_loops and not outcome.strategy then
    outcome.strategy = "fallback"
    outcome.reason = outcome.in_order and ("the trips of %s run in order"):format(outcome.in_order)
  end
  schedule_the_rest(func, target, outcome)
  return outcome.strategy or "fallback", outcome.reason
end

return M
