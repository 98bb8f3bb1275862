-- A GPU's strategies for reductions, and the choice among them. Each takes one op that is in no
-- launch yet, with the ops that lead up to it and those that follow on the same rows, such as the
-- rest of a softmax or a layer norm; or it refuses.
local kiln = require "kiln"
local bodies = require "kiln.gpu.bodies"
local fusion = require "kiln.fusion"
local groups = require "kiln.gpu.groups"
local layout = require "kiln.reduction.layout"
local reduction = require "kiln.reduction"
local shapes = require "kiln.shapes"
local tasks = require "kiln.reduction.tasks"
local threads = require "kiln.gpu.threads"

local M = {}

---The functions of this module that `--param=reduction=NAME` can name.
M.strategies = { "thread", "warp", "block", "split_k" }

local THREAD_ROOM = 512 -- Bytes of temporaries that a thread's registers can hold.
local LARGEST_FOLLOWER = 4 -- How many times an op's points a neighbour in its group may have.

local WARPS_PER_BLOCK = 4
local WARP_TERMS = 256 -- The most that a warp takes, in one row or several,
local LONGEST_WARP_ROW = 1024 -- unless there are enough rows to fill the GPU.
local LOADS_PER_THREAD = 4 -- In a block, once the GPU is full.

-- Splits
local BLOCKS_TO_FILL = 4 -- For each multiprocessor. With half as many, nothing is split.
local BLOCK_GRAIN = 8192 -- The fewest elements that are worth a block.
local SHORTEST_PART = 32 -- Of the loop that is split.
local VERY_LONG_ROW, FEW_ROWS = 16 * BLOCK_GRAIN, 16

local structured = kiln.match.structured()
local neighbour = threads.waiting
local takes_room = structured & ~kiln.match.any("linalg.fill")

---Whether so few blocks would leave much of the GPU idle.
---@param blocks number
---@param target kiln.Target
---@return boolean
local function are_few(blocks, target)
  return blocks <= BLOCKS_TO_FILL // 2 * target.multiprocessors
end

---Moves in the producers that only the loop reads, such as a second sum over the same rows.
---@param loop kiln.Handle
local function take_producers(loop)
  local function is_inside(op) return loop:contains(op) end
  local function is_private(op)
    return not is_inside(op) and op:parent() == loop:parent() and fusion.readers(op):is(is_inside)
  end
  repeat
    local ready = loop:find(structured):producers(neighbour & is_private)
    local last = ready[#ready]
    local is_moved = last and kiln.try(last.fuse_into, last, loop) and loop:contains(last)
    if is_moved then loop:cse() end
  until not is_moved
end

---Cuts an op's results into tiles, and takes along as many of its neighbours as there is room for.
---@param op kiln.Handle
---@param sizes kiln.NamedSizes
---@param room number # The bytes that each trip has for temporaries.
---@param follower kiln.Matcher
---@return kiln.Handle? # The parallel loop, if the op has any.
local function cut(op, sizes, room, follower)
  local across = layout.across(op)
  local function alone()
    local producers, loop = fusion.producers(op), threads.tile(op, sizes, across and across.name)
    if loop then fusion.fuse(producers, loop) end
    return loop
  end
  local function with_neighbours(loop)
    if not loop then return nil end
    fusion.fuse_consumers(loop, follower)
    take_producers(loop)
    local bytes = bodies.temporary_bytes(loop:find(takes_room))
    if bytes > room then kiln.refuse("its temporaries are too large") end
    return loop
  end
  local function in_producers_loop()
    local all = {}
    for _, loop in ipairs(threads.parallel_loops(op)) do
      all[loop.name] = sizes[loop.name] or 1
    end
    tasks.from_shared_producer(op, all)
    local loop = op:parent("scf.forall")
    if not loop:find(structured):is(follower) then kiln.refuse("an op does not suit it") end
    return loop
  end
  return kiln.first({
    function() return with_neighbours(in_producers_loop()) end,
    function() return with_neighbours(alone()) end,
    alone,
  })
end

---One thread for each result, or for a few neighbouring ones. It is exact where it has to be.
---@param op kiln.Handle
---@param target kiln.Target
function M.thread(op, target)
  local most, points = threads.results(op) * threads.UNROLLED, shapes.points(op)
  local function is_small(it)
    local is_alike = threads.reduces(it) and M.pick(it, target) == "thread"
    return shapes.points(it) <= (is_alike and math.max(most, points) or most)
  end
  local loop = cut(op, (threads.share(op, target)), THREAD_ROOM, neighbour & is_small)
  if not loop then return threads.compute(op) end
  threads.map(loop)
  threads.compute_all(loop)
end

---The ops that suit groups made for `op`: none that is much larger, and no long reduction that must
---keep its order.
---@param op kiln.Handle
---@param target kiln.Target
---@return kiln.Matcher
local function shareable(op, target)
  local most = LARGEST_FOLLOWER * shapes.points(op)
  return neighbour & function(it)
    local is_long = threads.reduces(it) and not layout.is_within(it, threads.UNROLLED)
    return shapes.points(it) <= most and (not is_long or layout.may_reorder(it, target))
  end
end

---What a block takes: one row, or a warp's width of columns, or all of a few columns.
---@param op kiln.Handle
---@param target kiln.Target
---@return kiln.NamedSizes sizes
---@return integer run # The longest aligned run of the data.
---@return number blocks
local function block_share(op, target)
  local across = not layout.along(op) and layout.across(op)
  if not across then return {}, select(2, groups.shared_loop(op, target)), threads.results(op) end
  local run, extent = threads.run(op, across, target), math.max(shapes.extent(across), 1)
  local width = math.min(target.warp_size * run, extent)
  local blocks = threads.results(op) / extent * math.ceil(extent / width)
  return { [across.name] = width }, groups.columns(op) and run or 1, blocks
end

---One warp for each row, or for a few short ones, so that each thread has several loads in flight.
---@param op kiln.Handle
---@param target kiln.Target
function M.warp(op, target)
  local across, sizes = layout.across(op), {}
  for _, rows in ipairs(across and across.size and { 2, 4 } or {}) do
    local is_plenty = threads.results(op) * target.warp_size >= rows * threads.enough(target)
    local is_short = layout.is_within(op, WARP_TERMS // rows)
    if across and is_plenty and is_short and across.size % rows == 0 then
      sizes[across.name] = rows
    end
  end
  local loop = cut(op, sizes, groups.budget(target) / WARPS_PER_BLOCK, shareable(op, target))
  if loop then loop:map("warps", { threads = WARPS_PER_BLOCK * target.warp_size }) end
  groups.reduce(op, target, target.warp_size)
  if loop then groups.finish(loop, target, target.warp_size) end
end

---Enough threads for each to load about four times, or just once if the GPU would not be full.
---@param op kiln.Handle
---@param target kiln.Target
---@return integer
local function block_threads(op, target)
  local _, run, blocks = block_share(op, target)
  local most = blocks > 1 and are_few(blocks, target) and 2 * threads.BLOCK or threads.BLOCK
  local loads = shapes.points(op) / math.max(blocks, 1) / run
  if not shapes.are_bounded(layout.reductions(op)) then loads = loads / 2 end
  local count = 2 * target.warp_size
  while count < most do
    local is_full = count * blocks >= threads.enough(target)
    if count * (is_full and LOADS_PER_THREAD or 1) >= loads then break end
    count = 2 * count
  end
  return kiln.param("reduction_threads", { count, 64, 128, 256, 512 })
end

---One block for each row, or for a strip of columns.
---@param op kiln.Handle
---@param target kiln.Target
function M.block(op, target)
  local count, sizes, run = block_threads(op, target), block_share(op, target)
  local loop = cut(op, sizes, groups.budget(target), shareable(op, target))
  if loop then loop:map("blocks", { threads = count }) end
  groups.reduce(op, target, count, run)
  if loop then groups.finish(loop, target, count) end
end

---Into how many parts a reduction must be split to fill the GPU with blocks, as far as it is worth.
---@param op kiln.Handle
---@param target kiln.Target
---@return integer
local function part_count(op, target)
  local _, _, blocks = block_share(op, target)
  local longest, each = layout.longest(op), shapes.points(op) / blocks
  -- Rows whose number is not known may be few, which matters if they are very long.
  local is_very_long = longest.bound and each >= VERY_LONG_ROW
  local is_unknown = not shapes.are_bounded(op:loops())
  if is_very_long and is_unknown then blocks = math.min(blocks, FEW_ROWS) end
  if blocks < 1 or not are_few(blocks, target) then return 1 end
  local wanted = BLOCKS_TO_FILL * target.multiprocessors / blocks
  local most = wanted
  if longest.bound then -- The count is a power of two, so it may overshoot by half.
    most = math.min(1.5 * wanted, each / BLOCK_GRAIN, longest.bound / SHORTEST_PART)
  end
  local count = 1
  while 2 * count <= most do
    count = 2 * count
  end
  return count
end

---Two launches: blocks reduce parts of each row or column, and the second merges them in a fixed
---order. That merge is left waiting, and takes the trailing ops along when its turn comes.
---@param op kiln.Handle
---@param target kiln.Target
function M.split_k(op, target)
  local parts = kiln.param("reduction_blocks", { math.max(part_count(op, target), 2), 4, 16, 64 })
  local loop, sizes, run = layout.longest(op), block_share(op, target)
  local along = layout.along(op)
  local multiple = along and along.name == loop.name and target.warp_size * run or 1
  local blocks = groups.split(op, loop.name, parts, multiple, sizes)
  blocks:map("blocks", { threads = threads.BLOCK })
  groups.reduce(op, target, threads.BLOCK, run)
  groups.finish(blocks, target)
end

---The name of the strategy that the default takes. Under `--exact` it is one that keeps the order.
---@param op kiln.Handle
---@param target kiln.Target
---@return string
function M.pick(op, target)
  local results, along = threads.results(op), layout.along(op)
  local is_short = layout.is_within(op, target.warp_size - 1)
  if is_short or not layout.may_reorder(op, target) then return "thread" end
  if not along and results >= threads.enough(target) then return "thread" end
  local is_many = results * target.warp_size >= threads.enough(target)
  local longest_row = is_many and LONGEST_WARP_ROW or WARP_TERMS
  if along and layout.is_within(op, longest_row) then return "warp" end
  return part_count(op, target) > 1 and "split_k" or "block"
end

---Merges elementwise ops into their readers. One that is costly and has several, as the exponential
---of a softmax has, stays if its rows can wait in shared memory.
---@param ops kiln.Handle # The readers.
---@param target kiln.Target
function M.merge_producers(ops, target)
  local room, kept = groups.budget(target) / 2, ops - ops
  local function keeps(producer)
    local reader = producer:consumers(threads.reduces)[1]
    if kept:contains(producer) then return true end
    if not reader or not layout.along(reader) then return false end
    local name = reduction.chosen(M.pick(reader, target), M.strategies)
    local rows = name == "warp" and WARPS_PER_BLOCK or name == "block" and 1 or math.huge
    local bytes = rows * producer:results()[1]:type().bytes
    if not layout.is_within(reader, math.floor(room / bytes)) then return false end
    room, kept = room - bytes * layout.terms(reader), kept + producer
    return true
  end
  bodies.merge_producers(ops, keeps)
end

---Makes one loop of the reduction loops along which the data lies.
---@param op kiln.Handle
---@param target kiln.Target
local function flatten(op, target)
  local group = layout.innermost(op, "reduction")
  if #group > 1 and layout.may_reorder(op, target) then bodies.flatten(op, group) end
end

---Schedules a reduction by the strategy of that name, or else by the default's pick.
---@param op kiln.Handle
---@param target kiln.Target
---@param is_chosen boolean # Whether the parameter `reduction` has a say.
---@return string? name # Of the strategy that it took.
---@return string? refusal # Why not the one that the parameter names, or why none.
function M.schedule(op, target, is_chosen)
  flatten(op, target)
  local own = M.pick(op, target)
  local wanted = is_chosen and reduction.chosen(own, M.strategies) or own
  local refusal
  for _, name in ipairs({ wanted, own, "thread" }) do
    local ok, why = kiln.try(M[name], op, target)
    if ok then return name, refusal end
    if name ~= own or name == "thread" then
      refusal = refusal or ("`%s` does not apply: %s"):format(name, why.message)
    end
  end
  return nil, refusal
end

return M
