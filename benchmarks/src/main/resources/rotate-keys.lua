-- For wrk: sends each of 10,000 API keys in turn, from requests built in advance.
local requests, at = {}, 0

function init()
  for i = 1, 10000 do
    requests[i] = wrk.format(nil, nil, { ["X-API-Key"] = "key-" .. (i - 1) })
  end
end

function request()
  at = at % #requests + 1
  return requests[at]
end
