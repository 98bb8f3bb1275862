-- Shapes a dispatch's ops before they are given to threads. A temporary costs a trip to memory or
-- a barrier, so most producers are better off in the bodies of their readers, even twice.
local kiln = require "kiln"
local fusion = require "kiln.fusion"
local handles = require "kiln.handles"
local shapes = require "kiln.shapes"
local threads = require "kiln.gpu.threads"

local M = {}

-- The producers with other readers that one op computes again. Without a limit, each op of a long
-- chain would repeat all those before it.
local MOST_REPEATED = 8

local match = kiln.match
local structured, elementwise = match.structured(), match.elementwise()
local costly = match.contains(function(op) return op:name():find("^math%.") ~= nil end)
local slice = match.any("tensor.extract_slice", "tensor.insert_slice")

---Whether computing an op again costs no more than reading its result back.
---@param op kiln.Handle
---@return boolean
local function is_cheap(op)
  return shapes.full_inputs(op) <= 1 and not op:is(costly)
end

---Merges producers into the bodies of the ops that read each of their elements once.
---@param ops kiln.Handle
---@param keeps fun(producer: kiln.Handle): boolean # Whether to leave one that several ops read.
function M.merge_producers(ops, keeps)
  for op in handles.last_first(ops, structured) do
    local repeated = op - op
    local function is_wanted(producer)
      local readers = fusion.readers(producer)
      if producer:parent() ~= op:parent() or not readers:is(threads.waiting) then return false end
      if producer:is(match.copy()) then return true end
      if shapes.points(producer) < shapes.points(op) then return false end
      if #readers == 1 or repeated:contains(producer) then return true end
      if #repeated >= MOST_REPEATED then return false end
      if not is_cheap(producer) and keeps(producer) then return false end
      repeated = repeated + producer
      return true
    end
    if #op:producers(elementwise) > 0 then
      kiln.try(op.fuse_elementwise, op, { only = fusion.computes & is_wanted })
    end
  end
end

---Makes one loop of each group of an op's loops, or of all that can be one, so that its threads'
---runs need not end with its rows. Slices would have to be copied for that, so it leaves those.
---@param op kiln.Handle
---@param ... string[]
function M.flatten(op, ...)
  local is_whole = #op:parent("func.func"):find(slice) == 0
  if is_whole then kiln.try(op.collapse_loops, op, ...) end
end

---The most elements that an op writes through one of its maps.
---@param op kiln.Handle
---@param dims (string|false)[] # The map's loops.
---@return number
local function most_elements(op, dims)
  local count, loops = 1.0, op:loops()
  for _, name in ipairs(dims) do
    if name then count = count * math.max(loops[name].bound or math.huge, 1) end
  end
  return count
end

---The most bytes that the results of some ops in a parallel loop take, of those that stay in it.
---@param ops kiln.Handle
---@return number
function M.temporary_bytes(ops)
  local bytes = 0.0
  for _, op in ipairs(ops) do
    for i, result in ipairs(op:results()) do
      if #result:users("tensor.parallel_insert_slice") == 0 then
        local written = op:maps()[#op:inputs() + i]
        bytes = bytes + most_elements(op, written.loops) * result:type().bytes
      end
    end
  end
  return bytes
end

return M
