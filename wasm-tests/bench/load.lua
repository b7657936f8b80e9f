-- Makes an exact number of calls, taking the requests in turn, and prints one line of JSON.
-- Arguments: the number of calls, the number of connections, then files of raw HTTP requests.
local ffi = require("ffi")
ffi.cdef("int kill(int, int); int getpid(void);")
local SIGINT, NEVER = 2, 3600 * 1000

local requests, calls, connections = {}, 0, 0
local sent, turns = 0, 0

function init(args)
  calls, connections = tonumber(args[1]), tonumber(args[2])
  for i = 3, #args do
    local file = assert(io.open(args[i], "rb"))
    requests[i - 2] = file:read("*a")
    file:close()
  end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

-- wrk calls this whenever a connection is free: at the start, and after each answer.
-- Unlike `response`, it does not make wrk copy the body.
function delay()
  turns = turns + 1
  if turns == calls + connections then
    wrk.thread:stop()
    ffi.C.kill(ffi.C.getpid(), SIGINT) -- wakes the main thread, which sleeps for the whole duration
  end
  return turns <= calls and 0 or NEVER
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format('{"calls": %d, "failures": %d, "p99_us": %d}',
    summary.requests, errors.connect + errors.read + errors.write + errors.timeout,
    latency:percentile(99)))
end
