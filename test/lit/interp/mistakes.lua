-- RUN: kiln opt %S/Inputs/matmul.mlir -s %s --param=x=many --param=sizes=4,,8 --param=f=1
-- A call that is written wrongly is an error that says what was given, and what is wanted.
local kiln = require "kiln"

local function fails(wanted, ...)
  local ok, why = pcall(kiln.try, ...)
  assert(not ok and why:find(wanted, 1, true), tostring(why))
end

return function(func)
  local op = func:find("linalg.matmul")
  local _, refusal = kiln.try(kiln.refuse, "no")

  for given, value in pairs({
    ["a list"] = { 1 }, ["a table with named fields"] = { a = 1 }, ["a handle"] = op,
    ["a value handle"] = op:results(), ["a matcher"] = kiln.match.copy(), ["a function"] = print,
  }) do
    fails("`operand` must be an integer above zero, not " .. given, op.producer, op, value)
  end
  fails("a coroutine cannot be passed", op.tile, op, coroutine.create(print))
  fails("a refusal cannot be passed", op.tile, op, refusal)
  fails("must not hold a zero byte", func.find, func, "a\0b")
  fails("did you mean `m`?", op.tile, op, { M = 4 })
  fails("did you mean `d1`?", op.tile, op, { dim01 = 4 })
  fails("a list of loop names, but holds 1", op.interchange, op, { 1 })
  fails("a list of loop names, not a table with named fields", op.interchange, op, { m = 1 })

  fails("index must be an integer, not a boolean", function() return op[true] end)
  fails("a matcher has no methods", function() return kiln.match.copy().find end)
  fails("a refusal has no field `text`", function() return refusal.text end)
  fails("`message` must be a string", kiln.refuse, 1)
  fails("`handle` must be a handle", kiln.remark, "here", op:results())

  fails("`name` must be a string", kiln.param, 1, { 1 })
  fails("`x` takes a number", kiln.param, "x", { 0.5 })
  fails("`sizes` takes integers with commas", kiln.param, "sizes", { { 4, 8 } })
  fails("`f` takes values that have no spelling", kiln.param, "f", { print })

  fails("there are float, integer", kiln.match.element, "complex")
  fails("there is no op named 'qqq'", func.find, func, "qqq")
end
