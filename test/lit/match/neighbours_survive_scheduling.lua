-- RUN: kiln opt %S/Inputs/layer.mlir -s %s
local kiln = require "kiln"

return function(func)
  local matmul = func:find("linalg.matmul")
  local fill, relu = matmul:producers(), matmul:consumers()
  local function check(step)
    assert(fill:consumers() == matmul and matmul:producers() == fill, step)
    assert(matmul:consumers() == relu and relu:producers() == matmul, step)
  end

  -- The matmul's loops overwrite the tiles that the fill's own loop wrote.
  for _, parallel in ipairs({ false, true }) do
    local _, why = kiln.try(function()
      fill:tile({ 2 }, { parallel = parallel })
      local rows = matmul:tile({ m = 3 }, { parallel = parallel })
      check("tiled apart")
      rows:peel()
      assert(#matmul == 2 and relu:producers() == matmul)
      assert(matmul[1]:consumers(kiln.match.elementwise()) == relu)
      kiln.refuse("undo")
    end)
    assert(why.message == "undo", why)
  end

  local _, columns = matmul:tile({ m = 4, n = 8 })
  check("tiled")
  matmul:tile({ k = 3 })
  check("tiled along the reduction")
  assert(matmul:loops().k.size == nil and matmul:loops().k.bound == 3)
  fill:fuse_into(columns)
  check("fused")
  columns:peel()
  check("peeled")
  assert(#matmul == 2 and matmul:name() == "linalg.matmul")
  relu:tile({ 2 }, { parallel = true })
  check("consumer tiled")
end
