# shellcheck shell=bash
# Runs a command beside a message broker on loopback, which is removed when the command ends.
#
# The script that sources this sets `title`, and defines:
#   configure_broker   writes its settings into $work, and exports where the command finds it
#   start_broker       starts it with `launch`, also on the data of an earlier start
#   broker_is_ready
# SIGUSR1 to that script, whose id it can export, kills the broker and starts it again.
# shellcheck disable=SC2317 # It takes functions that are passed by name for unreachable.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

startup_seconds=300

is_listening() { (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# The brokers must know their ports beforehand. These lie below those that the kernel hands out.
free_port() {
  local port
  while port=$((10000 + SRANDOM % 10000)) && is_listening "$port"; do :; done
  echo "$port"
}

# launch [NAME=VALUE...] COMMAND...: in a session of its own, it outlasts a Ctrl-C.
launch() {
  setsid setpriv --pdeathsig KILL env --ignore-environment --chdir "$work" \
    PATH="$PATH" HOME="$work" LANG=C.UTF-8 "$@" </dev/null &>>"$work/log" &
  processes+=($!)
}

# Makes certificate.pem for the name localhost, key.pem, and both as keystore.p12.
write_certificate() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2 -subj /CN=localhost \
    -addext subjectAltName=DNS:localhost -keyout "$work/key.pem" -out "$work/certificate.pem" 2>/dev/null
  openssl pkcs12 -export -inkey "$work/key.pem" -in "$work/certificate.pem" \
    -passout "pass:$password" -out "$work/keystore.p12"
}

start_and_await() {
  local deadline=$((SECONDS + startup_seconds))
  : >"$work/log"
  start_broker
  until broker_is_ready; do
    if ! kill -0 "${processes[-1]}" 2>/dev/null || ((SECONDS > deadline)); then
      tail -n 40 "$work/log" >&2
      die "${title:?} did not start; the end of its log is above."
    fi
    sleep 0.25
  done
  say "$title is ready"
}

kill_broker() {
  local process
  for process in "${processes[@]}"; do
    kill -KILL -- "$process" "-$process" || true
    wait "$process" || true
  done
  processes=()
} 2>/dev/null

clean_up() {
  trap '' INT TERM HUP USR1
  set +e
  [[ -z $command ]] || { kill "$command" && wait "$command"; }
  kill_broker
  rm -rf "$work"
} 2>/dev/null

# run_beside_broker COMMAND...: ends the script, with the command's status.
run_beside_broker() {
  (($# > 0)) || die "usage: $0 COMMAND..."
  processes=() command='' crashes=0
  work=$(mktemp -d)
  password=$(openssl rand -hex 16)
  trap clean_up EXIT
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM
  trap 'crashes=1' USR1

  say "Starting $title"
  write_certificate
  configure_broker
  start_and_await

  # In the background, since a shell takes no signal while it waits for a foreground command.
  env --default-signal=INT,QUIT -- "$@" <&0 &
  command=$!
  local status
  while true; do
    status=0
    ((crashes > 0)) || wait "$command" || status=$?
    ((crashes > 0)) || break
    crashes=0
    kill_broker
    start_and_await
  done
  command=''
  exit "$status"
}

# export_amqp PORT TLS_PORT
export_amqp() {
  export FRESHET_TEST_AMQP=amqp://freshet:$password@127.0.0.1:$1
  export FRESHET_TEST_AMQPS=amqps://freshet:$password@localhost:$2
  export FRESHET_TEST_AMQP_CA=$work/certificate.pem
  export FRESHET_TEST_AMQP_SCRIPT=$$
}
