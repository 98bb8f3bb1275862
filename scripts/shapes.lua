-- What strategies ask about an op's loops and data before they choose sizes.
local kiln = require "kiln"

local M = {}

local elementwise = kiln.match.elementwise()

---What a dynamic extent is taken to be, where only its order of magnitude matters.
M.TYPICAL_EXTENT = 1024
---The most elements on a side of a square that is transposed in registers.
M.WIDEST_SQUARE = 16

local SHORT_WINDOW = 16 -- A window of fewer elements is no stream of data.
local HUGE = 1 << 40 -- More than any count that matters, and far from overflow.

---@alias kiln.NamedSizes table<string, integer>
---@alias kiln.LoopInfo { name: string, kind: string, size: integer?, bound: integer? }

---The most trips that a loop can have, or a typical number.
---@param loop kiln.LoopInfo
---@return integer
function M.extent(loop)
  return loop.bound or M.TYPICAL_EXTENT
end

---The product of the loops' extents. It is a float, since it may overflow an integer.
---@param loops kiln.LoopInfo[]
---@return number
function M.trips(loops)
  local trips = 1.0
  for _, loop in ipairs(loops) do
    trips = trips * M.extent(loop)
  end
  return trips
end

---Whether all the loops have a known bound.
---@param loops kiln.LoopInfo[]
---@return boolean
function M.are_bounded(loops)
  for _, loop in ipairs(loops) do
    if not loop.bound then return false end
  end
  return true
end

---The op's loops of one kind.
---@param op kiln.Handle
---@param kind "parallel"|"reduction"
---@return kiln.LoopInfo[]
function M.loops(op, kind)
  local found = {}
  for _, loop in ipairs(op:loops()) do
    if loop.kind == kind then found[#found + 1] = loop end
  end
  return found
end

---The number of points in an op's iteration space.
---@param op kiln.Handle
---@return number
function M.points(op)
  return M.trips(op:loops())
end

---Whether an op is known to have at most `limit` points.
---@param op kiln.Handle
---@param limit integer
---@return boolean
function M.fits(op, limit)
  local loops = op:loops()
  return M.are_bounded(loops) and M.trips(loops) <= limit
end

---How many of the op's widest elements fill one vector register.
---@param op kiln.Handle
---@param target kiln.Target
---@return integer
function M.lanes(op, target)
  local bytes = 1
  for _, operand in ipairs(op:operands()) do
    local type = operand:type()
    -- Half floats are computed as f32.
    bytes = math.max(bytes, type.float and math.max(type.bytes, 4) or type.bytes)
  end
  return math.max(target.vector_bytes // bytes, 1)
end

---The bytes of the op's widest element, as a vector holds it.
---@param op kiln.Handle
---@param target kiln.Target
---@return integer
function M.lane_bytes(op, target)
  return target.vector_bytes // M.lanes(op, target)
end

---How many of the op's inputs have as many dimensions as it has loops, unlike a broadcast.
---@param op kiln.Handle
---@return integer
function M.full_inputs(op)
  local count, maps = 0, op:maps()
  for i = 1, #op:inputs() do
    if #maps[i].loops >= #op:loops() then count = count + 1 end
  end
  return count
end

---The loop along which the op's first result lies in memory. An op that only checks has no result.
---@param op kiln.Handle
---@return kiln.LoopInfo?
function M.result_loop(op)
  local written = op:maps()[#op:inputs() + 1]
  local name = written and written.contiguous
  return name and op:loops()[name]
end

---The loop along which the op's largest input lies in memory. Data that the op looks up by index,
---broadcasts, or reads through a short window, is taken to lie as the result does.
---@param op kiln.Handle
---@return kiln.LoopInfo?
function M.streaming_loop(op)
  local loops, maps, result = op:loops(), op:maps(), M.result_loop(op)
  local best, best_size = nil, 0.0
  for i = 1, #op:inputs() do
    local size = 1.0
    for _, loop in ipairs(loops) do
      if maps[i].uses[loop.name] then size = size * M.extent(loop) end
    end
    if maps[i].contiguous and size > best_size then best, best_size = maps[i], size end
  end
  if not best then return nil end
  local loop = loops[best.contiguous]
  if not result then return loop end
  local only_indexes = not best.uses[result.name]
    and (op:is(elementwise) or #op:find("tensor.extract") > 0)
  local is_window = not best.projection and loop.kind == "reduction"
    and M.extent(loop) < SHORT_WINDOW
  return (only_indexes or is_window) and result or loop
end

---Tile sizes: those given, and 1 for every other loop of this kind. A loop that is known to fit in
---its tile is left whole.
---@param op kiln.Handle
---@param kind "parallel"|"reduction"
---@param given kiln.NamedSizes # 0 leaves a loop whole.
---@return kiln.NamedSizes
function M.tile_sizes(op, kind, given)
  local sizes = {}
  for _, loop in ipairs(op:loops()) do
    local size = given[loop.name] or (loop.kind == kind and 1 or 0)
    if size > 0 and not (loop.bound and loop.bound <= size) then sizes[loop.name] = size end
  end
  return sizes
end

---The names of all the op's loops, with the given ones last.
---@param op kiln.Handle
---@param last string[]
---@return string[]
function M.order_ending_in(op, last)
  local order, is_last = {}, {}
  for _, name in ipairs(last) do
    is_last[name] = true
  end
  for _, loop in ipairs(op:loops()) do
    if not is_last[loop.name] then order[#order + 1] = loop.name end
  end
  return table.move(last, 1, #last, #order + 1, order)
end

---@param a number
---@param b number
---@return integer
function M.ceil_div(a, b)
  return math.ceil(math.min(a / b, HUGE))
end

---@param n integer
---@param multiple integer
---@return integer
function M.round_up(n, multiple)
  return (n + multiple - 1) // multiple * multiple
end

---Tile sizes that cut the parallel loops, outermost first, into tasks of about `grain` points.
---@param op kiln.Handle
---@param grain integer
---@param multiples kiln.NamedSizes # What a loop's size must be a multiple of, if not of 1.
---@return kiln.NamedSizes
function M.task_sizes(op, grain, multiples)
  local sizes, points = {}, M.points(op)
  for _, loop in ipairs(op:loops()) do
    if loop.kind == "parallel" and points > 0 and (points > grain or not loop.bound) then
      local extent = M.extent(loop)
      local each = points / extent
      local size = M.round_up(math.max(math.floor(grain / each), 1), multiples[loop.name] or 1)
      if size < extent or not loop.bound then sizes[loop.name] = size end
      points = each * math.min(size, extent)
    end
  end
  return sizes
end

return M
