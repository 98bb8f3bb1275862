-- Finds the ops that make up an attention, however its arithmetic is divided among them.
local kiln = require "kiln"
local fusion = require "kiln.fusion"
local shapes = require "kiln.shapes"

local M = {}

local LONGEST_CHAIN = 16 -- Of elementwise ops, in each direction.
local MOST_UPSTREAM = 32 -- Elementwise ops among which to look for the scores.

local match = kiln.match
local product, elementwise = match.contraction(), match.elementwise()

---@class kiln.Attention
---@field scores kiln.Handle # The contraction of the queries and the keys.
---@field output kiln.Handle # That of the probabilities and the values.
---@field values integer # Which input of `output` the values are.
---@field maximum kiln.Handle
---@field body kiln.Handle # These, the ops between, and the elementwise ops that only they need.
---@field tail kiln.Handle # The elementwise ops that follow `output`.

---The nearest contraction that `op` follows elementwise, and the ops from that one up to `op`.
---@param op kiln.Handle
---@return kiln.Handle? scores, kiln.Handle? path
local function scores_before(op)
  local upstream, latest = op - op, op
  for _ = 1, LONGEST_CHAIN do
    local scores = latest:producers(product)[1]
    if scores then
      local path = scores
      for _ = 1, #upstream do
        path = path + path:consumers(function(later) return upstream:contains(later) end)
      end
      return scores, path
    end
    latest = latest:producers(elementwise) - upstream
    upstream = upstream + latest
    if #upstream > MOST_UPSTREAM then break end
  end
  return nil, nil
end

---Adds the elementwise ops that only `ops` need: masks, scales, conversions and reciprocals. One
---that follows another reduction or contraction is better off in the dispatch of that.
---@param ops kiln.Handle
---@return kiln.Handle
local function with_feeders(ops)
  for _ = 1, LONGEST_CHAIN do
    local own = ops:producers(fusion.computes):filter(function(op)
      return op:parent() == ops[1]:parent()
        and ops:contains(fusion.readers(op))
        and #(op:producers(match.reduction()) - ops) == 0
    end)
    if #own == 0 then break end
    ops = ops + own
  end
  return ops
end

---The chain of elementwise ops after `output`, such as a late division or a transpose.
---@param output kiln.Handle
---@return kiln.Handle
local function tail_of(output)
  local size = shapes.trips(shapes.loops(output, "parallel"))
  local tail, last = output - output, output
  for _ = 1, LONGEST_CHAIN do
    last = fusion.readers(last)
    local follows = #last == 1 and last:is(elementwise) and last:parent() == output:parent()
    if not follows or shapes.points(last) ~= size then break end
    tail = tail + last
  end
  return tail
end

---The attention whose last sum is `sum`, if there is one and nothing else needs its probabilities.
---@param sum kiln.Handle
---@return kiln.Attention?
function M.ending_in(sum)
  local chain = sum:match(match.dependent_sum())
  if not chain then return nil end
  local output = chain.sums:filter(product)
  if #output ~= 1 or chain.first:combiners()[1].kind ~= "max" then return nil end
  local scores, path = scores_before(chain.first)
  if not scores or scores:parent() ~= output:parent() then return nil end
  local tail = tail_of(output)
  local all = with_feeders(path + chain.ops + tail)
  if not all:contains(fusion.readers(all - tail - output)) then return nil end
  return {
    scores = scores,
    output = output,
    values = chain.ops:contains(output:producer(1)) and 2 or 1,
    maximum = chain.first,
    body = all - tail,
    tail = tail,
  }
end

---The loops of the second contraction: its rows are the queries, and its depth is the keys.
---@param attention kiln.Attention
---@return kiln.Product? # None if one of them is missing or has a single trip.
function M.output_roles(attention)
  local maps = attention.output:maps()
  local roles = { left = 3 - attention.values, right = attention.values }
  for _, loop in ipairs(attention.output:loops()) do
    local role = loop.kind == "reduction" and "depth"
      or not maps[roles.right].uses[loop.name] and "rows"
      or not maps[roles.left].uses[loop.name] and "columns"
    if role and loop.size ~= 1 then roles[role] = loop end
  end
  return roles.rows and roles.columns and roles.depth and roles or nil
end

return M
