-- RUN: %same %S/Inputs/payload.mlir -s %s --input=3x4xf32=0.25 --input=4x4xf32=0.5 --input=3x4xf32=1
return function(func)
  -- A handle to an op that the rewrite made follows it when the step replaces it in turn.
  local matmul, sum = func:find("linalg.matmul"), nil
  matmul:rewrite(function(op, b)
    local zeros = b:op("linalg.fill", { 0, b:empty(op:inits()) })
    local value = b:op("arith.addf", { b:clone(op), zeros })
    sum = value:producer()
    assert(sum:is("arith.addf"))
    return value
  end)
  assert(sum == matmul and sum:is("linalg.generic"))

  local dropped
  matmul:rewrite(function(op, b) dropped = b:clone(op):producer() end)
  assert(select(2, pcall(dropped.cse, dropped)):find("by a rewrite that kept nothing"))

  -- Whole floats serve as integers, a select's numbers take its type, and a message is plain text.
  local w = func:find("linalg.matmul"):inputs()[2]
  func:find("math.exp"):rewrite(function(op, b)
    local attributes =
      { static_offsets = { 0, 0 }, static_sizes = { 4 / 2, 4 }, static_strides = { 1, 1 } }
    b:op("tensor.extract_slice", { w }, { types = "tensor<2x4xf32>", attributes = attributes })
    local always = b:constant(true, "i1")
    b:op("cf.assert", always, { attributes = { msg = "1 < 2" } })
    local one = b:op("arith.select", { always, 1, 0.5 }, { types = "f32" })
    return b:op("arith.mulf", { b:clone(op), one })
  end)
end
