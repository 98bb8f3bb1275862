-- RUN: %same %S/Inputs/matmul.mlir -s %s
local kiln = require "kiln"

return function(func)
  local fills, matmul = func:find("linalg.fill"), func:find("linalg.matmul")
  assert(#fills == 2 and fills[0] == nil and fills[3] == nil and fills[1.5] == nil)
  assert(fills[2] + fills[1] == fills and (fills[2] + fills)[1] == fills[2])
  assert(fills - fills[1] == fills[2] and fills ~= fills[1] and fills ~= matmul:operands())

  local named = kiln.match.any("linalg.fill", "linalg.matmul")
  assert(func:find(named & ~kiln.match.all("linalg.fill")) == matmul)
  assert(#func:find(named | "linalg.add") == 4)

  local operands, product = matmul:operands(), matmul:results()
  assert(#operands == 3 and operands[3] == fills[1]:results() and operands[4] == nil)
  assert(tostring(operands[1]):find("^values%(argument 1 of func.func"))

  for i, fill in pairs(fills) do
    assert(fill == fills[i])
  end
  local ending = func:find("func.return")
  assert(ending:inputs() == ending:operands() and #ending:inits() == 0)

  -- The second fill is erased on the first turn, and its handle already exists.
  local seen = {}
  for i, fill in ipairs(fills) do
    func:cse()
    seen[i] = fill
  end
  assert(#seen == 2 and #fills == 1 and seen[1] == seen[2] and #seen[2] == 1)

  local rows = matmul:tile({ m = 8 })
  assert(#product == 0 and rows:find("linalg.matmul") == matmul)
  local columns = matmul:tile({ n = 4 })
  rows:unroll(2)
  assert(#rows == 0 and #columns == 2 and #matmul == 2)

  -- One step unrolls each loop, the copies that it makes on the way included.
  local depth = matmul:tile({ k = 4 })
  local nest = columns + depth
  nest:unroll(3)
  assert(#nest == 0 and #matmul == 12 and matmul == func:find("linalg.matmul"))
  assert(tostring(matmul):find(" and 4 more%)$"))
end
