-- Posts the file named first, and counts the replies that do not end as the file named second does.
local threads = {}

local function contents(path)
  return assert(io.open(path, "rb")):read("*a")
end

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  wrk.method, wrk.body = "POST", contents(args[1])
  wrk.headers["Content-Type"] = "application/json"
  ending, wrong = contents(args[2]), 0
  -- A body that holds this mark gets a new number in its place each time.
  local before, after = wrk.body:match("^(.-)NEW%-ID(.*)$")
  local sent = 0
  if before then
    request = function()
      sent = sent + 1
      return wrk.format(nil, nil, nil, before .. sent .. after)
    end
  end
end

function response(status, headers, body)
  if status ~= 200 or body:sub(-#ending) ~= ending then wrong = wrong + 1 end
end

function done(summary, latency)
  local errors = summary.errors
  local failed = threads[1]:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout
  print(summary.requests / summary.duration * 1e6, latency:percentile(99) / 1000, failed)
end
