-- RUN: kiln opt %S/Inputs/matmul.mlir -s %s
-- kiln has its own pattern matcher, which must answer as Lua's does.

local function gives(wanted, ...)
  local got = table.pack(...)
  for i = 1, got.n do
    got[i] = tostring(got[i])
  end
  assert(table.concat(got, "|") == wanted, table.concat(got, "|") .. " is not " .. wanted)
end

return function()
  gives("7|7", ("linalg.fill"):find(".", 1, true))
  gives("8|11|fill", ("linalg.fill"):find("(%a+)$"))
  gives("4|3", ("abc"):find("", 4))
  gives("nil", ("abc"):find("", 5))
  gives("3|3", ("abc"):find("^c", -1))
  gives("16|12|f32", ("tensor<16x12xf32>"):match("<(%d+)x(%d+)x(.-)>"))
  gives("2|4", ("abbc"):match("()b+()"))
  gives("(a(b))", ("f(a(b))c)"):match("%b()"))
  gives("'|it", ("say 'it' \"x\""):match("(['\"])(.-)%1"))
  gives("]-", ("a]-b"):match("[]-]+"))
  gives("d0", ("  d0 "):match("[^%s]%S?"))
  gives("X (X) X|3", ("THE (quick) fox"):gsub("%f[%a]%a+", "X"))
  gives("-a-b-|3", ("ab"):gsub("x*", "-"))
  gives("b=a%a=b|1", ("a=b"):gsub("(%w)=(%w)", "%2=%1%%%0"))
  gives("1 $n|2", ("$m $n"):gsub("%$(%w)", { m = 1 }))
  gives("Aba|1", ("aba"):gsub("a", string.upper, 1))
  gives("nil", ("abc"):match("%d"))
  local bytes = {}
  for byte = 0, 255 do
    bytes[byte + 1] = string.char(byte)
  end
  local sizes = { ["%a"] = 52, ["%c"] = 33, ["%g"] = 94, ["%l"] = 26, ["%p"] = 32, ["%U"] = 230,
    ["%x"] = 22, ["%z"] = 1, ["[b-e%d]"] = 14 }
  for class, size in pairs(sizes) do
    assert(select(2, table.concat(bytes):gsub(class, "")) == size, class)
  end
  assert(not pcall(string.gsub, "a", "a", { a = {} }))
  local words = {}
  for word in ("m,,k"):gmatch("[^,]*") do
    words[#words + 1] = word
  end
  gives("m||k", table.unpack(words))
  for _, malformed in ipairs({ "%", "[a", "(a", "a)", "%1", "(%1)", "%f", "%bx", "[%" }) do
    assert(select(2, pcall(string.match, "a", malformed)):find("malformed pattern"), malformed)
  end
  assert(not pcall(string.gsub, "a", "a", "%2") and not pcall(string.gsub, "a", "a", "%"))
end
