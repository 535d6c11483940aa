#!/usr/bin/env bash
# Runs the fleet of compose.yaml as local processes, shows that its nodes share their counts, and
# stops it. With --keep, it runs until Ctrl-C. It takes four loopback ports, from PORT (8080) up.
set -euo pipefail
cd "$(dirname "$0")"
PATH=$PATH:/usr/sbin # where Linux packages put haproxy

fail() {
  echo "$*" >&2
  exit 1
}

[[ $* == '' || $* == --keep ]] || fail "Usage: [PORT=8080] $0 [--keep]"
port=${PORT:-8080}
[[ $port =~ ^[1-9][0-9]{0,4}$ && $port -le 65532 ]] || fail "PORT must be from 1 to 65532, not '$port'."
node_ports=($((port + 1)) $((port + 2)))
redis_port=$((port + 3))
url=http://127.0.0.1:$port
jar=target/sample-app-0.2.0.jar

listening() { (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

for program in java redis-server haproxy curl; do
  command -v "$program" >/dev/null || fail "Install $program first."
done
[[ -f $jar ]] || fail "Build the sample first, from the project's root: mvn -q package -DskipTests"
for each in "$port" "${node_ports[@]}" "$redis_port"; do
  ! listening "$each" || fail "Port $each is in use. Set PORT to the first of four free ones."
done

logs=$(mktemp -d)
pids=()

stop() {
  # Last started, first stopped, so that no node sees Redis go.
  for ((i = ${#pids[@]} - 1; i >= 0; i--)); do
    kill "${pids[i]}" 2>/dev/null || true
    wait "${pids[i]}" || true
  done
  rm -r "$logs"
  echo "Stopped."
}
trap stop EXIT

# start NAME PORT COMMAND... returns once the command listens on the port.
start() {
  local name=$1 its_port=$2 deadline=$((SECONDS + 180))
  shift 2
  "$@" >"$logs/$name" 2>&1 &
  pids+=($!)
  until listening "$its_port"; do
    if ! kill -0 $! 2>/dev/null || ((SECONDS > deadline)); then
      fail "$name did not start: $(tail -n 30 "$logs/$name")"
    fi
    sleep 0.2
  done
  echo "$name is on port $its_port"
}

# ask PATH CURL_OPTION... prints the status, the node that answered and what remains.
ask() {
  curl -sS --noproxy '*' -o /dev/null "${@:2}" "$url$1" \
    -w '  %{http_code} from %header{x-node}, %header{x-ratelimit-remaining} left\n'
}

start redis "$redis_port" redis-server --bind 127.0.0.1 --port "$redis_port" --save '' --dir "$logs"
for n in 1 2; do
  start "node-$n" "${node_ports[n - 1]}" \
    env SPRING_PROFILES_ACTIVE=redis REDIS_HOST=127.0.0.1 REDIS_PORT="$redis_port" \
    RATELIMIT_TRUSTEDPROXIES=127.0.0.1 \
    java -jar "$jar" --server.address=127.0.0.1 --server.port="${node_ports[n - 1]}"
done
start balancer "$port" \
  env LISTEN="127.0.0.1:$port" NODE_1="127.0.0.1:${node_ports[0]}" NODE_2="127.0.0.1:${node_ports[1]}" \
  haproxy -db -f haproxy.cfg

echo "Free has two reports a minute, whichever node answers:"
for _ in 1 2 3 4; do
  ask /api/reports/revenue -H 'X-API-Key: free-demo-key'
done

echo "An address has ten failed logins, whatever it claims in X-Forwarded-For."
echo "Each account has five, and the lower figure is shown:"
for n in {1..11}; do
  ask /login -d "email=user$n@example.com&password=guess" -H "X-Forwarded-For: 203.0.113.$n"
done

if [[ $* == --keep ]]; then
  echo "The playground is at $url. Ctrl-C stops the fleet."
  wait
fi
