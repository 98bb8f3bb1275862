-- Gives each few rows of every reduction a warp or a block, whose threads share them.
local kiln = require "kiln"

return function(func)
  local group, rows = kiln.param("group", { "warps", "blocks", "none" }), kiln.param("rows", { 1 })
  local threads, run = kiln.param("threads", { 32 }), kiln.param("run", { 1 })
  for _, op in ipairs(func:find(kiln.match.reduction())) do
    if group ~= "none" then op:tile({ rows }, { parallel = true }):map(group) end
    local partial, _, team, init = op:reduce_across("d1", threads, { run = run })
    init:fuse_into(team)
    if run > 1 then
      partial:parent():peel()
      partial:vectorize()
    end
  end
end
