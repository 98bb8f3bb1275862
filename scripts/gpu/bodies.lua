-- Shapes a dispatch's ops before they are given to threads. A temporary costs a trip to memory or
-- a barrier, so most producers are better off in the bodies of their readers, even twice.
local kiln = require "kiln"
local online = require "kiln.online"
local shapes = require "kiln.shapes"
local threads = require "kiln.gpu.threads"

local M = {}

local match = kiln.match
local structured, elementwise = match.structured(), match.elementwise()
local computes = elementwise & ~match.any("linalg.fill")
local costly = match.contains(function(op) return op:name():find("^math%.") ~= nil end)
local slice = match.any("tensor.extract_slice", "tensor.insert_slice")

---Whether computing an op again costs no more than reading its result back.
---@param op kiln.Handle
---@return boolean
local function is_cheap(op)
  local streams, maps = 0, op:maps()
  for i = 1, #op:inputs() do
    if #maps[i].loops >= #op:loops() then streams = streams + 1 end
  end
  return streams <= 1 and not op:is(costly)
end

---@param ops kiln.Handle
---@return kiln.Handle[]
function M.last_first(ops)
  local list = {}
  for _, op in ipairs(ops) do
    table.insert(list, 1, op)
  end
  return list
end

---Merges producers into the bodies of the ops that read each of their elements once.
---@param ops kiln.Handle
---@param keeps fun(producer: kiln.Handle): boolean # Whether to leave one that several ops read.
function M.merge_producers(ops, keeps)
  for _, op in ipairs(M.last_first(ops)) do
    local function is_wanted(producer)
      local readers = online.readers(producer)
      if producer:parent() ~= op:parent() or not readers:is(threads.waiting) then return false end
      if producer:is(match.copy()) then return true end
      return shapes.points(producer) >= shapes.points(op)
        and (#readers == 1 or is_cheap(producer) or not keeps(producer))
    end
    if #op == 1 and op:is(structured) and #op:producers(elementwise) > 0 then
      kiln.try(op.fuse_elementwise, op, { only = computes & is_wanted })
    end
  end
end

---Makes one loop of each group of an op's loops, or of all that can be one, so that its threads'
---runs need not end with its rows. Slices would have to be copied for that, so it leaves those.
---@param op kiln.Handle
---@param ... string[]
function M.flatten(op, ...)
  local is_whole = #op:parent(match.any("func.func")):find(slice) == 0
  if is_whole then kiln.try(op.collapse_loops, op, ...) end
end

---The most bytes that the results of a loop's ops take, as far as they stay inside it.
---@param loop kiln.Handle
---@return number
function M.temporary_bytes(loop)
  local bytes = 0.0
  for _, op in ipairs(loop:find(structured & ~match.any("linalg.fill"))) do
    local maps, loops = op:maps(), op:loops()
    for i, result in ipairs(op:results()) do
      local size = #result:users("tensor.parallel_insert_slice") == 0 and result:type().bytes or 0
      for _, name in ipairs(size > 0 and maps[#op:inputs() + i].loops or {}) do
        size = size * (name and math.max(loops[name].bound or math.huge, 1.0) or 1)
      end
      bytes = bytes + size
    end
  end
  return bytes
end

return M
