-- What the reduction strategies ask about an op. What matters most is whether its data lies along a
-- reduction loop, as in a row sum, or across it, as in a column sum.
local kiln = require "kiln"
local shapes = require "kiln.shapes"

local M = {}

---The reduction loop along which the data lies, if it does.
---@param op kiln.Handle
---@return kiln.LoopInfo?
function M.along(op)
  local streams = shapes.streaming_loop(op)
  return streams and streams.kind == "reduction" and streams or nil
end

---The parallel loop that suits a vector's lanes best: that of the data, or else that of the result.
---@param op kiln.Handle
---@return kiln.LoopInfo?
function M.across(op)
  local streams, result = shapes.streaming_loop(op), shapes.result_loop(op)
  if streams and streams.kind == "parallel" then return streams end
  return result and result.kind == "parallel" and result or nil
end

---@param op kiln.Handle
---@return kiln.LoopInfo[]
function M.reductions(op)
  local found = shapes.loops(op, "reduction")
  if #found == 0 then kiln.refuse("it has no reduction loop", op) end
  return found
end

---The loops of an operand's last dimensions, as far as they are of this kind, and all but the first
---have a constant size.
---@param op kiln.Handle
---@param dims string[] # The loop of each of its dimensions.
---@param kind "parallel"|"reduction"
---@return string[]
local function last_loops(op, dims, kind)
  local loops, group = op:loops(), {}
  for dim = #dims, 1, -1 do
    local loop = loops[dims[dim]]
    if loop.kind ~= kind then break end
    table.insert(group, 1, loop.name)
    if not loop.size then break end
  end
  return group
end

---The most such loops that an input has which the data streams from. They can become one loop.
---@param op kiln.Handle
---@param kind "parallel"|"reduction"
---@return string[]
function M.innermost(op, kind)
  local streams, maps, longest = shapes.streaming_loop(op), op:maps(), {}
  for i = 1, #op:inputs() do
    local is_source = streams and maps[i].projection and maps[i].contiguous == streams.name
    local group = is_source and last_loops(op, maps[i].loops --[[@as string[] ]], kind) or {}
    if #group > #longest then longest = group end
  end
  return longest
end

---About how many elements go into each result.
---@param op kiln.Handle
---@return number
function M.terms(op)
  return shapes.trips(M.reductions(op))
end

---Whether each result is known to take at most `limit` elements.
---@param op kiln.Handle
---@param limit integer
---@return boolean
function M.is_within(op, limit)
  local loops = M.reductions(op)
  return shapes.are_bounded(loops) and shapes.trips(loops) <= limit
end

---Whether the op tracks a position, as an argmax does, which makes merging two lanes costly.
---@param op kiln.Handle
---@return boolean
function M.selects(op)
  for _, combiner in ipairs(op:combiners() or {}) do
    if combiner.kind == "argmax" or combiner.kind == "argmin" then return true end
  end
  return false
end

---The reduction loop with the most trips; of equal ones, the outermost.
---@param op kiln.Handle
---@return kiln.LoopInfo
function M.longest(op)
  local loops = M.reductions(op)
  local longest = loops[1]
  for _, loop in ipairs(loops) do
    if shapes.extent(loop) > shapes.extent(longest) then longest = loop end
  end
  return longest
end

---Whether the default may run the op's loops in another order. Sums and products of half floats
---round too coarsely for that.
---@param op kiln.Handle
---@param target kiln.Target
---@return boolean
function M.may_reorder(op, target)
  local combiners = op:combiners()
  for i, combiner in ipairs(combiners or {}) do
    local rounds = combiner.kind == "add" or combiner.kind == "multiply"
    local is_coarse = rounds and op:inits()[i]:type().bits < 32
    if not combiner.commutes then return false end
    if combiner.reorders and (target.exact or is_coarse) then return false end
  end
  return combiners ~= nil
end

return M
