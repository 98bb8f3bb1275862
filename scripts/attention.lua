-- The strategy for attention: two contractions around a softmax, in any spelling. Each task takes
-- some queries of one head and goes through the keys in blocks, with `reduce_online`. So the scores
-- exist only a block at a time, in the L2 cache, and memory does not grow with the keys.
local kiln = require "kiln"
local contraction = require "kiln.contraction"
local dot = require "kiln.contraction.dot"
local fusion = require "kiln.fusion"
local online = require "kiln.online"
local shapes = require "kiln.shapes"
local sizes = require "kiln.contraction.sizes"

local M = {}

local match = kiln.match
local product, elementwise = match.contraction(), match.elementwise()
local MOST_NEIGHBOURS, TYPICAL_QUERIES = 16, 256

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
  for _ = 1, MOST_NEIGHBOURS do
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
    if #upstream > 2 * MOST_NEIGHBOURS then break end
  end
  return nil, nil
end

---Adds the elementwise ops that only `ops` need: masks, scales, conversions and reciprocals. One
---that follows another reduction or contraction is better off in the dispatch of that.
---@param ops kiln.Handle
---@return kiln.Handle
local function with_feeders(ops)
  for _ = 1, MOST_NEIGHBOURS do
    local own = ops:producers(elementwise & ~match.any("linalg.fill")):filter(function(op)
      return op:parent() == ops[1]:parent() and ops:contains(online.readers(op))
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
  local tail, last, size = output - output, output, 1.0
  for _, loop in ipairs(output:loops()) do
    if loop.kind == "parallel" then size = size * shapes.extent(loop) end
  end
  for _ = 1, MOST_NEIGHBOURS do
    last = online.readers(last)
    local follows = #last == 1 and last:is(elementwise) and last:parent() == output:parent()
    if not follows or shapes.points(last) ~= size then break end
    tail = tail + last
  end
  return tail
end

---The attention whose last sum is `sum`, if there is one and nothing else needs its probabilities.
---@param sum kiln.Handle
---@return kiln.Attention?
local function attention_at(sum)
  local parts = sum:match(match.dependent_sum())
  if not parts then return nil end
  local output = parts.sums:filter(product)
  if #output ~= 1 or parts.first:combiners()[1].kind ~= "max" then return nil end
  local scores, path = scores_before(parts.first)
  if not scores or scores:parent() ~= output:parent() then return nil end
  local tail = tail_of(output)
  local all = with_feeders(path + parts.ops + tail)
  if not all:contains(online.readers(all - tail - output)) then return nil end
  local values = parts.ops:contains(output:producer(1)) and 2 or 1
  return {
    scores = scores, output = output, values = values, maximum = parts.first,
    body = all - tail, tail = tail,
  }
end

---The loops of the second contraction: its rows are the queries, and its depth is the keys.
---@param attention kiln.Attention
---@return kiln.Product? # None if one of them is missing or has a single trip.
local function output_roles(attention)
  local maps, roles = attention.output:maps(), { right = attention.values }
  for _, loop in ipairs(attention.output:loops()) do
    local role = loop.kind == "reduction" and "depth"
      or not maps[roles.right].uses[loop.name] and "rows"
      or not maps[3 - roles.right].uses[loop.name] and "columns"
    if role and loop.size ~= 1 then roles[role] = loop end
  end
  return roles.rows and roles.columns and roles.depth and roles or nil
end

---With few queries, few keys or wide heads, the scores cost little beside the contractions, which
---make better use of threads and registers by themselves.
---@param attention kiln.Attention
---@return boolean
local function pays(attention)
  local roles = output_roles(attention)
  if not roles then return false end
  local width = math.min(roles.columns.bound or 64, 512)
  return shapes.extent(roles.rows) >= 4
    and (roles.depth.bound or math.huge) >= width * math.max(width // 64, 1)
end

---The attentions in a function that are better off in one pass. None under `--exact`.
---@param func kiln.Handle
---@param target kiln.Target
---@return kiln.Attention[] # The last first.
function M.find(func, target)
  local found, taken = {}, func - func
  local sums = target.exact and taken or func:find(match.dependent_sum())
  for i = #sums, 1, -1 do
    local attention = not taken:contains(sums[i]) and attention_at(sums[i])
    if attention and pays(attention) then
      found[#found + 1], taken = attention, attention.body
    end
  end
  return found
end

---Gives each of them one dispatch. For a script's `graph`, after the steps that simplify.
---@param func kiln.Handle
---@param target kiln.Target
function M.group(func, target)
  if target.kind == "cuda" then return end -- There, its products and softmax each take a launch.
  for _, attention in ipairs(M.find(func, target)) do
    local all = attention.body + attention.tail
    kiln.try(function() all:group("attention") end)
  end
end

---How many queries a task takes: enough to be worth its copy of the keys, few enough for their
---scores to stay in the cache, and few enough to leave work for other threads.
---@param output kiln.Handle
---@param roles kiln.Product
---@param target kiln.Target
---@return integer
local function queries_per_task(output, roles, target)
  local queries, heads = roles.rows.bound or TYPICAL_QUERIES, 1.0
  for _, loop in ipairs(output:loops()) do
    local is_head = loop.name ~= roles.rows.name and loop.name ~= roles.columns.name
    if is_head and loop.kind == "parallel" then heads = heads * math.max(shapes.extent(loop), 1) end
  end
  local most = math.min(math.max(target.l2_bytes // 2560, 48), 192)
  local spare = math.max(queries // 32, heads == 1 and queries >= 16 and 2 or 1)
  local tasks = math.max(math.ceil(queries / most), math.min(math.ceil(16 / heads), spare))
  local each = shapes.round_up(math.ceil(queries / tasks), (sizes.block(output, roles, target)))
  return kiln.param("attention_queries", { each, 24, 48, 96, 192 })
end

---Gives the accumulators the layout of a block of registers, where the result lies along the
---queries, as JAX leaves it. The transpose back mostly cancels with one in the tail.
---@param attention kiln.Attention
---@param roles kiln.Product
local function accumulate_by_rows(attention, roles)
  local output, tail = attention.output, attention.tail
  if output:maps()[3].contiguous == roles.columns.name then return end
  local copies = output:pack_operand(3, { order = { roles.rows.name, roles.columns.name } })
  attention.body, attention.tail = attention.body + copies[1], copies[2] + tail
  if #tail > 0 then tail[1]:fuse_elementwise({ only = function(op) return op == copies[2] end }) end
end

---Makes the tasks, if there is more than one, and moves the whole attention into them.
---@param attention kiln.Attention
---@param roles kiln.Product
---@param target kiln.Target
local function distribute(attention, roles, target)
  local output = attention.output
  local queries = queries_per_task(output, roles, target)
  local given = { [roles.rows.name] = queries, [roles.columns.name] = 0 }
  local tasks = output:tile(shapes.tile_sizes(output, "parallel", given), { parallel = true })
  if not tasks then return end
  fusion.fuse_consumers(tasks, match.all(function(op) return attention.tail:contains(op) end))
  online.take_producers(attention.body, tasks)
end

---Computes a block's product one register block at a time, a panel of columns after the other.
---@param op kiln.Handle
---@param roles kiln.Product
---@param target kiln.Target
---@param packs boolean # Whether each panel of the right operand is copied first.
local function multiply(op, roles, target, packs)
  dot.prepare(op, target)
  local rows, columns = sizes.block(op, roles, target)
  local start = op:producer(3):filter(elementwise)
  local across, down = op:tile(
    { [roles.columns.name] = columns, [roles.rows.name] = rows },
    { order = { roles.columns.name } }
  )
  fusion.fuse({ start }, across, down)
  fusion.fuse(fusion.fuse_consumers(across, elementwise), down)
  local neighbours = down:find(elementwise)
  if packs then
    local around = across + across:parent() + across:parent("scf.forall")
    kiln.try(op.prefetch, op, roles.right, { at = around, over = down })
    op:pack_operand(roles.right, { at = across, order = { roles.columns.name } })
  end
  op:tile(shapes.tile_sizes(op, "reduction", {}))
  across:peel()
  down:peel()
  op:vectorize()
  for _, neighbour in ipairs(neighbours) do
    kiln.try(neighbour.vectorize, neighbour)
  end
end

---Whether the values of one head lie in one piece already, one key after the other.
---@param output kiln.Handle
---@param roles kiln.Product
---@param target kiln.Target
---@return boolean
local function has_dense_values(output, roles, target)
  local _, columns = sizes.block(output, roles, target)
  local loops = output:maps()[roles.right].loops
  return loops[#loops] == roles.columns.name and loops[#loops - 1] == roles.depth.name
    and shapes.extent(roles.columns) <= columns
end

---Computes an attention in one pass over the keys. The contractions become vector code; the
---softmax between them is left as structured ops on one block.
---@param attention kiln.Attention
---@param target kiln.Target
---@return kiln.Handle # The loop over the blocks.
function M.schedule(attention, target)
  local scores, output = attention.scores, attention.output
  attention.body:union(attention.tail):absorb_reshapes()
  local roles = output_roles(attention) or kiln.refuse("it has no block of queries", output)
  accumulate_by_rows(attention, roles)
  attention.body = attention.body + attention.body:producers("linalg.fill")
  distribute(attention, roles, target)

  local keys = shapes.extent(roles.depth) <= 384 and 384 or 256
  local last_sum = online.require_chain(attention.maximum).root
  local blocks = last_sum:reduce_online(kiln.param("attention_keys", { keys, 128, 512 }))
  online.take_producers(attention.body, blocks)
  if #scores ~= 1 or #output ~= 1 or scores:parent() ~= blocks then
    kiln.refuse("its scores cannot be computed a block at a time", scores)
  end
  for _, op in ipairs(blocks:find(elementwise & match.contains("math.exp"))) do
    if #op:loops() == #scores:loops() - 1 then fusion.in_place(op) end
  end
  multiply(scores, contraction.roles(scores), target, true)
  multiply(output, roles, target, not has_dense_values(output, roles, target))
  return blocks
end

return M
