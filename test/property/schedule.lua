-- Draws a schedule and applies it, with an audit of the IR and of every handle after each step.
local kiln = require "kiln"
local draw = require "draw"
local steps = require "steps"
local audit, chance, pick = kiln.audit, draw.chance, draw.pick

local MOST_OPS = 220 -- Beyond this, LLVM takes long and finds nothing new.

-- `handles` has every handle so far. Each has a twin in `twins`, which is seldom read, and so must
-- catch up with many steps and undos at once.
local Run = {}
Run.__index = Run

function Run:watch(handle)
  table.insert(self.handles, handle)
  self.twins[handle] = self.twins[handle] or handle + handle
end

function Run:compare_twins(probability)
  for _, handle in ipairs(self.handles) do
    if chance(probability) then audit.alike(self.twins[handle], handle) end
  end
end

---A handle to ops that match: one from earlier, all of them, or mostly just one. Nil if none does.
function Run:choose(what)
  local old = chance(0.5) and self.handles[math.max(1, #self.handles - math.random(0, 4))]
  if old and old:is(what) then return old end
  local all = self.func:find(what)
  if #all == 0 then return nil end
  local chosen = chance(0.15) and all or pick(all)
  self:watch(chosen)
  return chosen
end

local function spell(run, value)
  if type(value) == "table" then
    local parts = {}
    for key, item in pairs(value) do
      table.insert(parts, (type(key) == "string" and key .. " = " or "") .. spell(run, item))
    end
    return "{" .. table.concat(parts, ", ") .. "}"
  end
  return type(value) == "string" and ("%q"):format(value) or tostring(value)
end

---Applies one step. Returns whether it was accepted, and its results.
function Run:apply(name, subject, ...)
  if not subject or #subject == 0 then return false end
  if self.verbose then print("// trying " .. name .. " " .. spell(self, { subject, ... })) end
  self:watch(subject)
  local mark = audit.mark(self.handles)
  -- `pcall` undoes nothing, so this shows that the step itself is atomic.
  local results = table.pack(pcall(subject[name], subject, ...))
  if not results[1] then
    local _, why = kiln.try(error, results[2]) -- Passes on all but a refusal.
    if self.verbose then print("// " .. why.message) end
    audit.undone(mark, self.handles)
    return false
  end
  self.size = audit.followed(mark, self.handles, steps[name].traits or {})
  for i = 2, results.n do
    if results[i] then self:watch(results[i]) end
  end
  self:compare_twins(0.03)
  return table.unpack(results, 1, results.n)
end

---Runs `body` in a `kiln.try`, which fails if `doomed` or if the function grows too large.
function Run:attempt(doomed, body)
  local mark, size = audit.mark(self.handles), self.size
  local stands = kiln.try(function()
    body()
    if doomed or self.size > MOST_OPS then kiln.refuse("on purpose") end
  end)
  if stands then return end
  if self.verbose then print("// undone") end
  audit.undone(mark, self.handles)
  self.size = size
end

function Run:misuse_an_empty_handle()
  local empty = pick(draw.filter(self.handles, function(handle) return #handle == 0 end))
  if not empty then return end
  local ok, why = pcall(kiln.try, function() empty:tile({ 1 }) end)
  assert(not ok and tostring(why):find("is empty"), "a step on an empty handle is no error")
end

function Run:sequence(length, depth)
  for _ = 1, length do
    if depth < 3 and chance(0.12) then
      self:attempt(chance(0.6), function() self:sequence(math.random(3), depth + 1) end)
    else
      self:attempt(false, function() draw.weighted(self.generators)[1](self) end)
    end
  end
end

---@param func kiln.Handle
---@param target kiln.Target
---@param seed integer
---@param verbose boolean
return function(func, target, seed, verbose)
  math.randomseed(~seed)
  local run = { func = func, verbose = verbose, handles = {}, twins = {}, size = 0 }
  run.on_gpu = target.kind == "cuda"
  setmetatable(run, Run)
  run.generators = draw.map(
    audit.transforms(),
    function(name)
      return steps[name] or error("test/property/steps.lua has no generator for " .. name)
    end
  )
  for _, op in ipairs(func:find(kiln.match.structured() | "linalg.softmax" | "tensor.pad")) do
    run:watch(op)
  end
  run:watch(func:find())
  -- These find most to do while the ops are as they were written.
  local whole = {
    "fold_constants",
    "propagate_reshapes",
    "sink_reshapes",
    "absorb_reshapes",
    "reduce_online",
    "merge_siblings",
    "narrow_search",
    "use_dot_product",
  }
  if run.on_gpu and chance(0.8) then steps.mma[1](run) end
  for _, name in ipairs(draw.shuffled(whole)) do
    if chance(0.7) then steps[name][1](run) end
  end
  if chance(0.8) then steps.share_reciprocal[1](run) end
  if chance(0.3) then steps.in_place[1](run) end
  if run.on_gpu then
    local reduces = #func:find(kiln.match.reduction()) > 0 and chance(0.75)
    steps[reduces and "reduce_across" or "map"][1](run)
  end
  steps[draw.one_of(
    "tile",
    "tile_and_fuse",
    "fuse_into",
    "fuse_elementwise",
    "fuse_with",
    "im2col",
    "unroll_and_jam"
  )][1](run)
  run:sequence(math.random(1, 8), 0)
  run:misuse_an_empty_handle()
  run:compare_twins(1)
end
