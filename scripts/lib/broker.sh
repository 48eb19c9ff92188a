# shellcheck shell=bash
# Runs a command beside a message broker on loopback, which is removed when the command ends.
#
# The script that sources this sets `title`, and defines:
#   configure_broker   writes its settings into $work, and exports where the command finds it
#   start_broker       starts it with `launch`, also on the data of an earlier start
#   broker_is_ready
# shellcheck disable=SC2317 # It takes functions that are passed by name for unreachable.
# shellcheck source=scripts/lib/beside.sh
source "$(dirname "${BASH_SOURCE[0]}")/beside.sh"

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

restart_server() {
  kill_broker
  start_and_await
}

remove_server() {
  kill_broker
  rm -rf "$work"
}

# run_beside_broker COMMAND...: ends the script, with the command's status.
run_beside_broker() {
  processes=() work=''
  prepare_for "$@"
  work=$(mktemp -d)
  password=$(openssl rand -hex 16)

  say "Starting $title"
  write_certificate
  configure_broker
  start_and_await
  run_command "$@"
}

# export_amqp PORT TLS_PORT
export_amqp() {
  export FRESHET_TEST_AMQP=amqp://freshet:$password@127.0.0.1:$1
  export FRESHET_TEST_AMQPS=amqps://freshet:$password@localhost:$2
  export FRESHET_TEST_AMQP_CA=$work/certificate.pem
  export FRESHET_TEST_AMQP_SCRIPT=$$
}
