-- Calls, tables, sorting, strings, patterns and errors. The argument is the number of rounds.
local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
local sum = 0
for _ = 1, tonumber(arg[1]) do
  sum = sum + fib(20)
  local words = {}
  for i = 1, 100 do words[i] = tostring(i * 7919 % 4001) end
  for _ = 1, 20 do
    local copy = table.move(words, 1, #words, 1, {})
    table.sort(copy) -- Under 101 elements it takes no random pivot, so counts repeat.
    sum = sum + #table.concat(copy, " "):gsub("%d+", string.reverse)
    if not pcall(error, "expected") then sum = sum + 1 end
  end
end
print(sum)
