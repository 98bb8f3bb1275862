-- Chooses the neighbours that an op takes into its loops, and moves those that can go.
local kiln = require "kiln"

local M = {}

local elementwise = kiln.match.elementwise()

---@param map { loops: (string|false)[], projection: boolean }
---@param loop_count integer
---@return boolean
local function reads_each_element_once(map, loop_count)
  return map.projection and #map.loops == loop_count
end

---The producers that cost nothing extra inside the op's loops: fills, and elementwise ops whose
---elements it alone reads, once each; then theirs. Each comes before its own producers.
---@param op kiln.Handle
---@param found? kiln.Handle[] # Appended to.
---@return kiln.Handle[]
function M.producers(op, found)
  found = found or {}
  local inputs, loop_count = #op:inputs(), #op:loops()
  for i, map in ipairs(op:maps()) do
    local producer = op:producer(i)
    if #found < 32 and #producer == 1 and producer:parent() == op:parent() then
      if producer:is("linalg.fill") then
        found[#found + 1] = producer
      elseif producer:is(elementwise) and producer:users() == op and
          (i > inputs or reads_each_element_once(map, loop_count)) then
        found[#found + 1] = producer
        M.producers(producer, found)
      end
    end
  end
  return found
end

---Merges those of the op's `producers` into its body that can be.
---@param op kiln.Handle
function M.absorb(op)
  local producers = M.producers(op)
  if #producers == 0 then return end
  local all = producers[1]:union(table.unpack(producers))
  kiln.try(op.fuse_elementwise, op, { only = function(it) return all:contains(it) end })
end

---Lets an elementwise op overwrite the first input that it can, of those that others read too.
---@param op kiln.Handle
function M.in_place(op)
  for i = 1, #op:inputs() do
    local source = op:producer(i)
    if #source == 1 and source:users() ~= op and kiln.try(op.in_place, op, i) then return end
  end
end

---Fuses each op into each loop of a nest, as far as it can go.
---@param ops kiln.Handle[]
---@param ... kiln.Handle # The loops, outermost first.
function M.fuse(ops, ...)
  for _, loop in ipairs({ ... }) do
    for _, op in ipairs(ops) do
      if #op > 0 then kiln.try(function() op:fuse_into(loop) end) end
    end
  end
end

---Fuses the matching consumers of what a loop computes, and then theirs.
---@param loop kiln.Handle
---@param wanted kiln.Matcher
---@return kiln.Handle[] # Those that went in, in program order.
function M.fuse_consumers(loop, wanted)
  local fused = {}
  repeat
    local before = #fused
    for _, consumer in ipairs(loop:users(wanted)) do
      local producers = M.producers(consumer)
      local is_beside = consumer:parent() == loop:parent()
      if is_beside and kiln.try(function() consumer:fuse_into(loop) end) then
        fused[#fused + 1] = consumer
        M.fuse(producers, loop)
        break
      end
    end
  until #fused == before or #fused >= 32
  return fused
end

return M
