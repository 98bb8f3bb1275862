-- Ways to go through the ops of a handle while steps copy, merge and erase them.
local kiln = require "kiln"

local M = {}

---A handle for each op, which goes on to follow that op alone.
---@param ops kiln.Handle
---@return kiln.Handle[]
function M.list(ops)
  local list = {}
  for i, op in ipairs(ops) do
    list[i] = op
  end
  return list
end

---@param list kiln.Handle[]
---@param kind kiln.Pattern
---@param first integer
---@param step integer
---@return fun(): kiln.Handle?
local function iterator(list, kind, first, step)
  local i = first
  return function()
    while list[i] do
      local op = list[i]
      i = i + step
      if #op == 1 and op:is(kind) then return op end
    end
    return nil
  end
end

---For `for op in ...`: gives each op that is still one op of this kind when its turn comes.
---@param ops kiln.Handle
---@param kind kiln.Pattern
---@return fun(): kiln.Handle?
function M.each(ops, kind)
  return iterator(M.list(ops), kind, 1, 1)
end

---The same, but the last op comes first, so that it can take its producers along.
---@param ops kiln.Handle
---@param kind kiln.Pattern
---@return fun(): kiln.Handle?
function M.last_first(ops, kind)
  return iterator(M.list(ops), kind, #ops, -1)
end

---Makes vector code of each op that allows it. The others stay as they are.
---@param ops kiln.Handle|kiln.Handle[]
function M.vectorize_each(ops)
  for _, op in ipairs(ops) do
    if #op > 0 then kiln.try(op.vectorize, op) end
  end
end

return M
