-- For wrk: sends each of so many API keys in turn, from requests built in advance.
local requests, at = {}, 0

function init(args)
  for i = 1, tonumber(args[1]) do
    requests[i] = wrk.format(nil, nil, { ["X-API-Key"] = "key-" .. (i - 1) })
  end
end

function request()
  at = at % #requests + 1
  return requests[at]
end
