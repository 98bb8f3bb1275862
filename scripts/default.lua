-- The schedule that kiln applies when it is given none. Attentions, contractions and reductions go
-- first and take their neighbours along; the elementwise ops that are left follow. An op that every
-- strategy refuses runs as scalar loops.
local kiln = require "kiln"
local attention = require "kiln.attention"
local contraction = require "kiln.contraction"
local elementwise = require "kiln.elementwise"
local fusion = require "kiln.fusion"
local handles = require "kiln.handles"
local reduction = require "kiln.reduction"

local M = { graph = require "kiln.graph" }

local match = kiln.match
local structured = match.structured()
local reduces = match.reduction()
local maps = structured & ~reduces -- Elementwise ops, stencils and strided copies.
local multiplies = match.contraction() | match.convolution() | match.quantized_product()

---Calls `fn` on each op, the last first so that it can take its producers along. Where an earlier
---call has copied an op, that is on each copy that is still structured.
---@param ops kiln.Handle
---@param fn fun(op: kiln.Handle)
---@return string? # Why the last op that was refused was; it is left as it was.
local function each_last_first(ops, fn)
  local list, refusal = handles.list(ops), nil
  for i = #list, 1, -1 do
    for _, op in ipairs(list[i]:filter(structured)) do
      local ok, reason = kiln.try(function()
        if op:is(structured) then fn(op) end
      end)
      if not ok then refusal = reason.message end
    end
  end
  return refusal
end

---Turns structured ops into vector code, on the thread that they are on.
---@param ops kiln.Handle
---@param target kiln.Target
---@return string? # Why one of them stays scalar.
function M.vectorize(ops, target)
  return each_last_first(ops, function(op)
    local strategy = op:is(reduces) and reduction or elementwise
    strategy.vectorize(op, target)
  end)
end

---@param op kiln.Handle
---@param target kiln.Target
---@return boolean # False for an op that is better seen as a reduction, such as a matvec.
local function schedule_product(op, target)
  local ok, tasks = kiln.try(contraction.schedule, op, target)
  if ok then M.vectorize(tasks:find(structured), target) end
  return ok
end

---@param func kiln.Handle
---@param target kiln.Target
---@return boolean # Whether any attention is now computed in one pass.
local function schedule_attentions(func, target)
  local is_any = false
  for _, found in ipairs(attention.find(func, target)) do
    if reduction.chosen("online") ~= "online" then break end
    local ok, outcome = kiln.try(attention.schedule, found, target)
    if ok then
      M.vectorize(outcome:find(structured), target)
      is_any = true
    else
      kiln.remark("attention left in parts: " .. outcome.message, found.output)
    end
  end
  return is_any
end

---Gives an op and its neighbours a parallel loop, if it is large enough, and vectorizes them.
---@param op kiln.Handle
---@param target kiln.Target
---@return string # The name of the strategy.
function M.schedule(op, target)
  if target.kind == "cuda" then return require("kiln.gpu").schedule(op, target) end
  if op:is(multiplies) and schedule_product(op, target) then return "contraction" end
  if op:is(reduces) then
    local name = reduction.schedule(op, target)
    M.vectorize(op:parent("scf.forall"):find(structured) - op, target)
    return "reduction." .. name
  end
  local ok, tasks = kiln.try(elementwise.distribute, op, target)
  M.vectorize(ok and tasks and tasks:find(structured) or op, target)
  return "elementwise"
end

---@param func kiln.Handle
---@param target kiln.Target
---@return string? strategy # That of the most important op.
---@return string? reason # Why an op stays scalar.
function M.dispatch(func, target)
  if target.kind == "cuda" then return require("kiln.gpu").dispatch(func, target) end
  fusion.decompose(func)
  local strategy = schedule_attentions(func, target) and "attention" or nil
  for op in handles.each(func:find(multiplies), multiplies) do
    local is_free = #op:parent("scf.forall") == 0
    if is_free and schedule_product(op, target) then strategy = strategy or "contraction" end
  end
  local name, reason = reduction.schedule(func:find(reduces), target)
  strategy = strategy or name and "reduction." .. name
  each_last_first(func:find(maps), function(op)
    if #op:parent("scf.forall") > 0 then return end
    M.schedule(op, target)
    strategy = strategy or "elementwise"
  end)
  return strategy, M.vectorize(func:find(maps), target) or reason
end

return M
