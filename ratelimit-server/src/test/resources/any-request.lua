-- For wrk: sends the requests of a file at random. Each ends with a zero byte.
local requests = {}

function init(arguments)
  for text in assert(io.open(arguments[1], "rb")):read("*a"):gmatch("[^%z]+") do
    requests[#requests + 1] = text
  end
end

function request()
  return requests[math.random(#requests)]
end
