-- Chooses the neighbours that an op takes into its loops, and moves those that can go.
local kiln = require "kiln"

local M = {}

local MOST_NEIGHBOURS = 32 -- That one op takes along, on each side.

local match = kiln.match
local structured, elementwise = match.structured(), match.elementwise()
local view = match.any("tensor.expand_shape", "tensor.collapse_shape", "tensor.cast")
local composite =
  match.any("linalg.softmax", "linalg.pack", "linalg.unpack", "tensor.concat", "tensor.pad")

---Takes the elementwise ops other than fills.
M.computes = elementwise & ~match.any("linalg.fill")
---Takes the users of a tensor that may need more of it than a size.
M.reads = ~match.any("tensor.dim")

---Rewrites the softmaxes, pads and the like in a function as structured ops, which can be fused.
---@param func kiln.Handle
function M.decompose(func)
  for _, op in ipairs(func:find(composite)) do
    kiln.try(op.decompose, op)
  end
end

---The ops that need elements of the results of `ops`, behind any reshapes; a `func.return` too.
---@param ops kiln.Handle
---@return kiln.Handle
function M.readers(ops)
  local users = ops:users(M.reads)
  local views = users:filter(view)
  users = users - (users:filter(structured) - ops:consumers() - ops) -- They need only a shape.
  return #views == 0 and users or (users - views) + M.readers(views)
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
    local is_beside = #producer == 1 and producer:parent() == op:parent()
    local is_read_once = i > inputs or map.projection and #map.loops == loop_count
    if is_beside and #found < MOST_NEIGHBOURS then
      if producer:is("linalg.fill") then
        found[#found + 1] = producer
      elseif is_read_once and producer:is(elementwise) and producer:users() == op then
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
      if #op > 0 then kiln.try(op.fuse_into, op, loop) end
    end
  end
end

---Moves those of `ops` that a loop needs into it. An op with several readers, as the input of a
---softmax has, is computed once: the last goes first, and equal slices merge after each.
---@param ops kiln.Handle
---@param loop kiln.Handle
function M.take_producers(ops, loop)
  local function is_waiting(op) return ops:contains(op) end
  while true do
    local ready = loop:find(structured):producers(is_waiting)
    if #ready == 0 then return end
    local last = ready[#ready]
    kiln.try(last.fuse_into, last, loop)
    ops = ops - last
    loop:cse()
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
      if is_beside and kiln.try(consumer.fuse_into, consumer, loop) then
        fused[#fused + 1] = consumer
        M.fuse(producers, loop)
        break
      end
    end
  until #fused == before or #fused >= MOST_NEIGHBOURS
  return fused
end

return M
