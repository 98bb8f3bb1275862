-- The schedule of the references that `--check` compiles for large dispatches. It keeps every bit,
-- and shares no strategy with the schedules that it judges: a block of each result stays in
-- registers while the reduction loops run in their own order.
local kiln = require "kiln"

local M = {}

local ROWS, LANES = 8, 16 -- Of a block.
local ROWS_IN_TASK, BLOCKS_IN_RUN = 256, 256 -- The second is for an op without a reduction.

---Changes nothing, so that the program is partitioned as it is written.
function M.graph() end

---The loop along which the result lies in memory, and the parallel loop nearest to it.
---@param op kiln.Handle
---@return string? columns, string? rows
local function block_loops(op)
  local written = op:maps()[#op:inputs() + 1]
  local columns, rows = written and written.contiguous, nil
  for _, loop in ipairs(op:loops()) do
    if loop.kind == "parallel" and loop.name ~= columns and loop.size ~= 1 then rows = loop.name end
  end
  return columns and op:loops()[columns].name, rows
end

---Copies the inputs that all rows of a task read to where they stay in the cache.
---@param op kiln.Handle
---@param panel kiln.Handle
---@param columns string
---@param rows string
local function pack_shared_inputs(op, panel, columns, rows)
  for i = 1, #op:inputs() do
    local uses = op:maps()[i].uses
    if uses[columns] and not uses[rows] then
      kiln.try(op.pack_operand, op, i, { at = panel, order = { columns } })
    end
  end
end

---@param op kiln.Handle
local function in_blocks(op)
  local columns, rows = block_loops(op)
  if not columns then return end
  local tasks, block, steps = {}, {}, {}
  for _, loop in ipairs(op:loops()) do
    local sizes = loop.kind == "parallel" and tasks or steps
    sizes[loop.name] = 1
  end
  local reduces = next(steps) ~= nil
  tasks[columns] = reduces and LANES or BLOCKS_IN_RUN * LANES
  block[columns] = LANES
  if rows then
    tasks[rows] = ROWS_IN_TASK
    block[rows] = reduces and math.max(ROWS // #op:inits(), 1) or 1
  end
  local panel = op:tile(tasks, { parallel = true })
  op:tile(block)
  if reduces and rows then pack_shared_inputs(op, panel, columns, rows) end
  if reduces then op:tile(steps) end
  op:vectorize()
end

---@param func kiln.Handle
---@return string strategy
function M.dispatch(func)
  for _, op in ipairs(func:find("linalg.softmax")) do
    op:decompose()
  end
  for _, op in ipairs(func:find(kiln.match.structured())) do
    if op:parent() == func then kiln.try(in_blocks, op) end
  end
  return "reference"
end

return M
