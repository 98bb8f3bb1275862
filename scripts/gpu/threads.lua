-- Gives an op's results to a GPU's threads, and makes the code of one thread. Neighbouring threads
-- take neighbouring runs of elements, so that a warp's accesses coalesce.
local kiln = require "kiln"
local fusion = require "kiln.fusion"
local handles = require "kiln.handles"
local layout = require "kiln.reduction.layout"
local shapes = require "kiln.shapes"

local M = {}

local structured = kiln.match.structured()
local mapped = kiln.match.all("scf.forall", function(op) return op:attribute("kiln.map") ~= nil end)

---The threads in a block, where nothing asks for another number.
M.BLOCK = 256
---The most elements that a thread takes without a loop.
M.UNROLLED = 16

local STEP_TERMS = 8 -- Of a thread's reduction, in each trip of its loop.
local MOST_VECTORIZED = STEP_TERMS * M.UNROLLED -- The points of an op that becomes vector code.
local MOST_ROWS = 4 -- In which a thread takes a narrow run.

---Who runs an op: `"blocks"`, `"warps"`, `"threads"`, or `nil` outside all mapped loops.
---@param op kiln.Handle
---@return string?
function M.group(op)
  local loop = op:parent(mapped)
  return #loop > 0 and loop:attribute("kiln.map") or nil
end

---Takes the structured ops that are still to be given to threads.
M.waiting = structured & function(op)
  return M.group(op) ~= "threads" and not op:attribute("kiln.collective")
    and #op:parent(structured) == 0
end

---How many threads keep enough loads in flight to use all of the memory's bandwidth.
---@param target kiln.Target
---@return integer
function M.enough(target)
  return target.multiprocessors * target.max_threads // 2
end

---How many of the op's widest elements along a loop make the widest access; at most 8.
---@param op kiln.Handle
---@param loop kiln.LoopInfo
---@param target kiln.Target
---@return integer
function M.lanes(op, loop, target)
  local bytes, operands = 2, op:operands()
  for i, map in ipairs(op:maps()) do
    if map.uses[loop.name] then bytes = math.max(bytes, operands[i]:type().bytes) end
  end
  return math.max(target.vector_bytes // bytes, 1)
end

---How many elements along a loop a thread takes at once: as many as are aligned in every row.
---@param op kiln.Handle
---@param loop kiln.LoopInfo
---@param target kiln.Target
---@return integer
function M.run(op, loop, target)
  local run = M.lanes(op, loop, target)
  for _, other in ipairs(op:loops()) do
    local is_flat = other.name == loop.name or other.size == 1 and not M.group(op)
    while not is_flat and (loop.size or 1) % run ~= 0 do
      run = run // 2
    end
  end
  return run
end

---The loops by which all results can be cut, in the order in which the first lies in memory.
---@param op kiln.Handle
---@return kiln.LoopInfo[]
function M.parallel_loops(op)
  local maps, loops, first, found = op:maps(), op:loops(), #op:inputs() + 1, {}
  local function is_plain(name)
    for i = first, #maps do
      local count = 0
      for _, own in ipairs(maps[i].loops) do
        count = count + (own == name and 1 or 0)
      end
      if count ~= 1 then return false end
    end
    return loops[name].kind == "parallel"
  end
  for _, name in ipairs(maps[first] and maps[first].loops or {}) do
    if name and is_plain(name) then found[#found + 1] = loops[name] end
  end
  return found
end

---About how many elements each of an op's results has.
---@param op kiln.Handle
---@return number
function M.results(op)
  return shapes.trips(M.parallel_loops(op))
end

---Tiles all of those loops, by the given sizes or else by 1.
---@param op kiln.Handle
---@param given kiln.NamedSizes
---@param fastest? string # The loop that neighbouring trips go along. Default: as the result lies.
---@return kiln.Handle? # The parallel loop, if the op has any.
function M.tile(op, given, fastest)
  local sizes, order = {}, {}
  for _, loop in ipairs(M.parallel_loops(op)) do
    sizes[loop.name] = given[loop.name] or 1
    if loop.name ~= fastest then order[#order + 1] = loop.name end
  end
  if sizes[fastest] then order[#order + 1] = fastest end
  return (op:tile(sizes, { parallel = true, order = order }))
end

---@param op kiln.Handle
---@return boolean
function M.reduces(op)
  return #M.parallel_loops(op) < #op:loops() and op:is(kiln.match.reduction())
end

---Makes the code of the thread that an op is on. A reduction keeps its order where it must, and
---takes several elements in each trip, whose loads are in flight together.
---@param op kiln.Handle
function M.compute(op)
  if M.reduces(op) and not layout.is_within(op, M.UNROLLED) then
    local loops, producers = layout.reductions(op), fusion.producers(op)
    local step = { [loops[#loops].name] = STEP_TERMS }
    local steps = { op:tile(shapes.tile_sizes(op, "reduction", step)) }
    fusion.fuse(producers, table.unpack(steps))
    if #steps > 0 then steps[#steps]:peel() end
  end
  if shapes.fits(op[1], MOST_VECTORIZED) then kiln.try(op.vectorize, op, {}) end
end

---Does that for all the ops in a loop of threads.
---@param loop kiln.Handle
function M.compute_all(loop)
  for op in handles.each(loop:find(structured), structured) do
    kiln.try(M.compute, op)
  end
end

---What a thread takes of an op: a run along its data, in several rows if the run is narrow.
---@param op kiln.Handle
---@param target kiln.Target
---@return kiln.NamedSizes sizes
---@return string? fastest
function M.share(op, target)
  local reduces, loops = M.reduces(op), M.parallel_loops(op)
  local along = reduces and layout.across(op) or shapes.result_loop(op)
  if not along then return {}, nil end
  local lanes, run = M.lanes(op, along, target), M.run(op, along, target)
  if reduces then
    local is_plenty = M.group(op) or M.results(op) >= lanes * M.enough(target)
    return { [along.name] = is_plenty and not layout.along(op) and run or 1 }, along.name
  end
  local sizes, rows = { [along.name] = run }, loops[#loops - 1]
  local is_large = shapes.points(op) >= MOST_ROWS * lanes * M.enough(target)
  if rows and rows.name ~= along.name and is_large and shapes.extent(along) >= M.BLOCK then
    sizes[rows.name] = math.max(math.min(lanes // run, shapes.extent(rows), MOST_ROWS), 1)
  end
  return sizes, along.name
end

---Maps a loop to the threads of its group, or to those of a new launch. A small launch leaves its
---size open, so that it can share a block with its neighbours.
---@param loop kiln.Handle
function M.map(loop)
  local is_launch = #loop:parent(kiln.match.any("scf.forall", "scf.for", "scf.while")) == 0
  local is_large = is_launch and not shapes.fits(loop, M.BLOCK)
  loop:map("threads", { cyclic = true, threads = is_large and M.BLOCK // 2 or nil })
end

---Gives each thread a tile of an op's results, and of those of its producers that only it needs.
---@param op kiln.Handle
---@param sizes kiln.NamedSizes
---@param fastest? string # As for `tile`.
---@return kiln.Handle? # The loop of threads; none if the op has no parallel loop.
function M.spread_in_tiles(op, sizes, fastest)
  local producers = fusion.producers(op)
  local loop = M.tile(op, sizes, fastest)
  if not loop then return nil end
  M.map(loop)
  fusion.fuse(producers, loop)
  M.compute_all(loop)
  return loop
end

---The same with the usual `share`. An op without a parallel loop becomes the code of one thread.
---@param op kiln.Handle
---@param target kiln.Target
---@return kiln.Handle? # The loop of threads.
function M.spread(op, target)
  local loop = M.spread_in_tiles(op, M.share(op, target))
  if not loop then M.compute(op) end
  return loop
end

return M
