-- The benchmark's script, with the call's number in place of each ######## and every reply checked.
dofile("../bench/load.lua")

local next_template, number = request, 0

function request()
  number = number + 1
  return (next_template():gsub("########", string.format("%08d", number)))
end

local expected = {}
for reply in os.getenv("REPLIES"):gmatch("[^\n]+") do
  expected[reply] = true
end

function response(status, _, body)
  if status ~= 200 or not expected[body] then
    io.stderr:write(string.format("unexpected reply %d: %s\n", status, body))
    os.exit(1)
  end
end
