-- What kiln does to a function before it divides it into dispatches. No step changes a result.
local kiln = require "kiln"
local attention = require "kiln.attention"
local dot = require "kiln.contraction.dot"

local match = kiln.match
local copy, elementwise = match.copy(), match.elementwise()
-- Pads, packs and concats are left to their dispatch, where they can be computed in place.
local composite = match.any("linalg.softmax", "tensor.bitcast", "tensor.generate", "tensor.reshape")
  | "tensor.splat"
local quantized = match.quantized_product()
local product = match.contraction() | match.convolution() | match.pooling() | quantized
local reduces = match.reduction() & ~product
local counts = elementwise & match.body("linalg.index", "arith.index_cast")

---@class kiln.GraphOptions
---@field fold_constants? boolean # Work on constants alone is done ahead of time.
---@field propagate_reshapes? boolean # Reshapes move out from between ops that could fuse.
---@field fuse_elementwise? boolean # Chains of elementwise ops become one op.
---@field fuse_transposes? boolean # Contractions read and write through transposes.
---@field fuse_extensions? boolean # Contractions read narrow numbers, not widened copies of them.
---@field merge_siblings? boolean # Reductions of one tensor along the same loops become one op.
---@field group_attention? boolean # An attention that is better off in one pass is one dispatch.

---Makes ops read through the copies, transposes, broadcasts and fills in front of them.
---@param func kiln.Handle
---@param options kiln.GraphOptions
local function read_through_copies(func, options)
  func:fuse_elementwise({ only = copy | "linalg.fill", into = ~product })
  if options.fuse_transposes ~= false then
    func:fuse_elementwise({ only = copy, into = match.contraction() | quantized })
  end
end

---Where a transpose turns the rows of a product into columns, makes the product write them so.
---@param transpose kiln.Handle
local function write_through(transpose)
  local source, maps = transpose:producer(1), transpose:maps()
  local read, written = maps[1], maps[2]
  if read.contiguous == written.contiguous or #read.loops ~= #written.loops then return end
  if not (read.projection and written.projection) or source:users() ~= transpose then return end
  local own, place, order = source:maps()[3], {}, {}
  if not own.projection or not source:producer(3):is("linalg.fill") then return end
  for dim, name in ipairs(read.loops) do
    if name then place[name] = dim end
  end
  for dim, name in ipairs(written.loops) do
    order[dim] = own.loops[place[name]]
  end
  kiln.try(function()
    local back = source:pack_operand(3, { order = order })[2]
    transpose:fuse_elementwise({ only = function(op) return op == back end })
  end)
end

---@param func kiln.Handle
---@param target kiln.Target
---@param options? kiln.GraphOptions # Each is on unless it is `false`.
return function(func, target, options)
  options = options or {}
  local pieces = func:find(composite)
  if #pieces > 0 then kiln.try(pieces.decompose, pieces) end
  func:canonicalize()
  func:cse()
  -- An argmax counts its own positions, rather than read them from an iota.
  func:fuse_elementwise({ only = counts, into = reduces })
  if options.fuse_extensions ~= false then dot.read_narrow(func) end
  if options.fold_constants ~= false then func:fold_constants() end

  if options.fuse_transposes ~= false and target.kind == "cpu" then
    for _, transpose in ipairs(func:find(copy & match.input(1, match.contraction()))) do
      write_through(transpose)
    end
  end
  read_through_copies(func, options)
  if options.propagate_reshapes ~= false then
    func:propagate_reshapes()
    read_through_copies(func, options)
  end
  if options.fuse_elementwise ~= false then func:fuse_elementwise({ into = elementwise }) end
  if options.propagate_reshapes ~= false then func:sink_reshapes() end
  func:canonicalize()
  func:cse()
  if options.merge_siblings ~= false then func:merge_siblings({ only = reduces }) end
  if options.group_attention ~= false then attention.group(func, target) end
end
