-- The strategy for attention: two contractions around a softmax, in any spelling. Each task takes
-- some queries of one head and goes through the keys in blocks, with `reduce_online`. So the scores
-- exist only a block at a time, in the L2 cache, and memory does not grow with the keys.
local kiln = require "kiln"
local contraction = require "kiln.contraction"
local dot = require "kiln.contraction.dot"
local fusion = require "kiln.fusion"
local handles = require "kiln.handles"
local online = require "kiln.online"
local parts = require "kiln.attention.parts"
local shapes = require "kiln.shapes"
local sizes = require "kiln.contraction.sizes"

local M = {}

-- What a dynamic number of queries, and a dynamic width of a head, are taken to be.
local TYPICAL_QUERIES, TYPICAL_WIDTH = 256, 64
local WIDEST_HEAD = 512 -- A wider one needs no more keys to pay.
local FEWEST_QUERIES = 4 -- With which one pass pays.
local BLOCK_KEYS, SINGLE_BLOCK_KEYS = 256, 384 -- Up to the second number, the keys are one block.

local ENOUGH_TASKS = 16
local L2_BYTES_PER_QUERY = 2560 -- Its scores for a block of keys, with room to spare.
local LEAST_ROOM, MOST_ROOM = 48, 192 -- Limits on the queries that the L2 cache is taken to hold.
local QUERIES_WORTH_A_TASK = 32 -- Fewer do not pay for their own copy of the keys,
local QUERIES_WORTH_HALVING = 16 -- unless there would be no other task.

local match = kiln.match
local elementwise = match.elementwise()

---With few queries, few keys or wide heads, the scores cost little beside the contractions, which
---make better use of threads and registers by themselves.
---@param attention kiln.Attention
---@return boolean
local function pays(attention)
  local roles = parts.output_roles(attention)
  if not roles or shapes.extent(roles.rows) < FEWEST_QUERIES then return false end
  local width = math.min(roles.columns.bound or TYPICAL_WIDTH, WIDEST_HEAD)
  local fewest_keys = width * math.max(width // TYPICAL_WIDTH, 1)
  return (roles.depth.bound or math.huge) >= fewest_keys
end

---The attentions in a function that are better off in one pass. None under `--exact`.
---@param func kiln.Handle
---@param target kiln.Target
---@return kiln.Attention[] # The last first.
function M.find(func, target)
  if target.exact then return {} end
  local sums, found, taken = func:find(match.dependent_sum()), {}, func - func
  for i = #sums, 1, -1 do
    local attention = not taken:contains(sums[i]) and parts.ending_in(sums[i])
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
    kiln.try(all.group, all, "attention")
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
  for _, loop in ipairs(shapes.loops(output, "parallel")) do
    local is_head = loop.name ~= roles.rows.name and loop.name ~= roles.columns.name
    if is_head then heads = heads * math.max(shapes.extent(loop), 1) end
  end
  local room = math.min(math.max(target.l2_bytes // L2_BYTES_PER_QUERY, LEAST_ROOM), MOST_ROOM)
  local least = heads == 1 and queries >= QUERIES_WORTH_HALVING and 2 or 1
  local worthwhile = math.max(queries // QUERIES_WORTH_A_TASK, least)
  local for_threads = math.min(math.ceil(ENOUGH_TASKS / heads), worthwhile)
  local tasks = math.max(math.ceil(queries / room), for_threads)
  local block_rows = sizes.block(output, roles, target)
  local each = shapes.round_up(math.ceil(queries / tasks), block_rows)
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
  fusion.take_producers(attention.body, tasks)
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
  handles.vectorize_each(neighbours)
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
  local roles = parts.output_roles(attention) or kiln.refuse("it has no block of queries", output)
  accumulate_by_rows(attention, roles)
  attention.body = attention.body + attention.body:producers("linalg.fill")
  distribute(attention, roles, target)

  local keys = shapes.extent(roles.depth) <= SINGLE_BLOCK_KEYS and SINGLE_BLOCK_KEYS or BLOCK_KEYS
  local last_sum = online.require_chain(attention.maximum).root
  local blocks = last_sum:reduce_online(kiln.param("attention_keys", { keys, 128, 512 }))
  fusion.take_producers(attention.body, blocks)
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
