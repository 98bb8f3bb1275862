-- A matmul by hand, with each choice a parameter.
local kiln = require "kiln"

return function(func)
  local op, size = func:find("linalg.matmul"), kiln.param("size", { 32 })
  op:tile({ m = size, n = size }, { parallel = true }):map("blocks", { threads = 128 })
  if kiln.param("pad", { true }) then op:pad({ m = size, n = size, k = 32 }, { value = 0 }) end
  if op:producer(3):is("tensor.pad") then op:promote(3) end
  local slabs = op:tile({ k = 32 })

  local layouts = { swizzled = { swizzle = true }, padded = { padding = 8 }, plain = {} }
  local layout = layouts[kiln.param("layout", { "swizzled" })]
  op:promote(1, layout)
  op:promote(2, layout)
  if kiln.param("mma", { true }) then
    op:tile({ m = 16, n = 16 }, { parallel = true }):map("warps", { cyclic = true })
    op:mma()
  else
    op:tile({ m = 2, n = 4 }, { parallel = true }):map("threads")
    op:vectorize()
  end
  local depth = kiln.param("depth", { 2 })
  if depth > 0 then slabs:pipeline({ depth = depth }) end
end
