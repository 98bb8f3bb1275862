-- Strategies for reductions, and the choice among them. Each takes one op and the target, makes
-- tasks for threads unless the op is in one already, and makes vector code; or it refuses.
local kiln = require "kiln"
local chain = require "kiln.reduction.chain"
local handles = require "kiln.handles"
local layout = require "kiln.reduction.layout"
local online = require "kiln.online"
local shapes = require "kiln.shapes"
local tasks = require "kiln.reduction.tasks"
local vectors = require "kiln.reduction.vectors"

local M = {}

---The functions of this module that `--param=reduction=NAME` can name.
M.strategies = {
  "sequential", "lanes", "rows", "columns", "transposed", "split_k",
  "tree", "compensated", "widened", "two_pass", "online",
}

local COMPENSATED_FAN_IN = 256

local reduces = kiln.match.structured() & ~kiln.match.elementwise()

---One accumulator and one element at a time, as the op is written. Exact.
---@param op kiln.Handle
---@param target kiln.Target
function M.sequential(op, target)
  tasks.by_results(op, target)
end

---One row at a time, into a few vectors of partial results.
---@param op kiln.Handle
---@param target kiln.Target
function M.lanes(op, target)
  tasks.by_results(op, target)
  vectors.lanes(op, target)
end

---Several rows at once, which share what they read in common and the folding of their lanes.
---@param op kiln.Handle
---@param target kiln.Target
function M.rows(op, target)
  tasks.by_results(op, target, (vectors.row_group(op, target)))
  vectors.rows(op, target)
end

---A lane for each result, down the columns. Exact.
---@param op kiln.Handle
---@param target kiln.Target
function M.columns(op, target)
  if #op:parent("scf.forall") == 0 then vectors.flatten(op, target, "parallel") end
  tasks.by_results(op, target, shapes.lanes(op, target))
  vectors.columns(op, target)
end

---A lane for each row, after transposing squares of the data in registers. Exact.
---@param op kiln.Handle
---@param target kiln.Target
function M.transposed(op, target)
  tasks.by_results(op, target, shapes.lanes(op, target))
  vectors.transposed(op, target)
end

---Blocks of the reduction loop on different threads, merged in a fixed order.
---@param op kiln.Handle
---@param target kiln.Target
function M.split_k(op, target)
  local blocks = kiln.param("reduction_blocks", { math.max(tasks.block_count(op), 2), 4, 16, 64 })
  tasks.by_blocks(op, target, blocks)
  vectors.by_layout(op, target)
end

---Short runs, then groups of runs and so on, so that no accumulator takes many terms.
---@param op kiln.Handle
---@param target kiln.Target
function M.tree(op, target)
  tasks.by_either(op, target)
  vectors.tree(op, target, kiln.param("tree_fan_in", { 16, 4, 64 }))
end

---Sums that carry their rounding errors along. A wide tree keeps the sums of those errors accurate.
---@param op kiln.Handle
---@param target kiln.Target
function M.compensated(op, target)
  op:compensate()
  tasks.by_either(op, target)
  vectors.tree(op, target, COMPENSATED_FAN_IN)
end

---Sums and products in the next wider float.
---@param op kiln.Handle
---@param target kiln.Target
function M.widened(op, target)
  op:widen_accumulator()
  tasks.by_either(op, target)
  vectors.by_layout(op, target)
end

---An argmax that finds the best block of each row from the values alone, and then searches that.
---Exact.
---@param op kiln.Handle
---@param target kiln.Target
function M.two_pass(op, target)
  tasks.by_results(op, target)
  vectors.two_pass(op, target)
end

---One pass for a maximum or a mean, which the op is, and for the sums that depend on it.
---@param op kiln.Handle
---@param target kiln.Target
function M.online(op, target)
  for _, part in ipairs(online.schedule(op, target)) do
    vectors.by_layout(part, target)
  end
end

---The name of the strategy that the default takes. Under `--exact` it is one that keeps the order.
---@param op kiln.Handle
---@param target kiln.Target
---@return string
function M.pick(op, target)
  if layout.may_reorder(op, target) and tasks.needs_blocks(op, target) then return "split_k" end
  return online.pays(op, target) and "online" or vectors.pick(op, target)
end

---Makes vector code of an op on the thread that it is on, in the way that suits its layout.
---@param op kiln.Handle
---@param target kiln.Target
function M.vectorize(op, target)
  vectors.by_layout(op, target)
end

---@param own string # The default's pick.
---@param strategies? string[] # Those of another target.
---@return string # The value of the parameter `reduction`.
function M.chosen(own, strategies)
  strategies = strategies or M.strategies
  local choices, is_strategy = { own }, {}
  for _, name in ipairs(strategies) do
    is_strategy[name] = true
    if name ~= own then choices[#choices + 1] = name end
  end
  local name = kiln.param("reduction", choices)
  if is_strategy[name] then return name end
  local known = table.concat(strategies, ", ")
  return kiln.refuse(("there is no reduction strategy `%s`; there are %s"):format(name, known))
end

---Applies the default's own pick. An op that refuses it still gets its tasks.
---@param name string
---@param op kiln.Handle
---@param target kiln.Target
---@return string? # Why the op stays scalar.
local function apply_own(name, op, target)
  local is_applied = kiln.try(M[name], op, target)
  if is_applied and name ~= "sequential" then return nil end
  if not is_applied then kiln.try(M.sequential, op, target) end
  local ok, why = kiln.try(M.vectorize, op, target)
  return not ok and why.message or nil
end

---Schedules the reductions of a dispatch, each by the strategy that the parameter `reduction`
---names, which is its `pick` unless it is set. An op that refuses the one that is set takes its own
---pick, as the maximum of a softmax does beside a compensated sum; if all refuse it, so does this.
---@param ops kiln.Handle
---@param target kiln.Target
---@return string? strategy # The one that is set, or else that of the first op.
---@return string? reason # Why an op stays scalar.
function M.schedule(ops, target)
  local chains, taken, refusal, reason = ops - ops, nil, nil, nil
  for op in handles.each(ops, reduces) do
    local around = op:parent("scf.forall")
    if #around == 1 and not chains:contains(around) then
      chains = chains + around
      chain.tighten(around)
    end
    local own = M.pick(op, target)
    local name = M.chosen(own)
    local ok, why = true, nil
    if name ~= own then ok, why = kiln.try(M[name], op, target) end
    local why_scalar = (name == own or not ok) and apply_own(own, op, target)
    reason = why_scalar or reason
    if ok then
      taken = taken or (why_scalar and "sequential" or name)
    else
      refusal = refusal or ("`%s` does not apply: %s"):format(name, why.message)
    end
  end
  if refusal and not taken then kiln.refuse("the reduction strategy " .. refusal, ops) end
  for _, around in ipairs(chains) do
    chain.overlap(around, target)
  end
  return taken, reason
end

return M
