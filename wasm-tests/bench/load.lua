-- Makes an exact number of calls, taking the requests in turn, and prints one line of JSON.
-- Arguments: the number of calls, the number of connections, then files of raw HTTP requests.
local ffi = require("ffi")
ffi.cdef("int kill(int, int); int getpid(void); int sched_yield(void);")
local SIGINT, NEVER = 2, 3600 * 1000

local requests, calls, connections = {}, 0, 0
local sent, turns = 0, 0

local function read(path)
  local file = assert(io.open(path, "rb"))
  local content = file:read("*a")
  file:close()
  return content
end

-- The main thread sleeps for the whole duration, and would miss a signal sent before it lies down.
local function wake_main_thread()
  while not read("/proc/self/stat"):find(") S ", 1, true) do
    ffi.C.sched_yield()
  end
  ffi.C.kill(ffi.C.getpid(), SIGINT)
end

function init(args)
  calls, connections = tonumber(args[1]), tonumber(args[2])
  for i = 3, #args do
    requests[i - 2] = read(args[i])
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
    wake_main_thread()
  end
  return turns <= calls and 0 or NEVER
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format('{"calls": %d, "failures": %d, "p99_us": %d}',
    summary.requests, errors.connect + errors.read + errors.write + errors.timeout,
    latency:percentile(99)))
end
