# shellcheck shell=bash
# What with-opensearch and with-elasticsearch share: one node on loopback for as long as a command
# runs. The script that sources this sets `title` and defines two functions:
#   write_config    fills $work/config, with `node_settings` among the settings
#   start_server    calls `launch`
# shellcheck source=scripts/lib/beside.sh
source "$(dirname "${BASH_SOURCE[0]}")/beside.sh"

java_options=${FRESHET_SERVER_JAVA_OPTS:--Xms2g -Xmx2g}
java_options+=' -XX:-AlwaysPreTouch'
scheme=http
curl_options=(--silent --fail --noproxy '*' --max-time 5)

# conda_install FOLDER PACKAGE...
conda_install() {
  require_micromamba
  micromamba create --yes --quiet --root-prefix "$cache/micromamba" --prefix "$1" \
    --override-channels --channel conda-forge "${@:2}"
}

node_settings() {
  cat <<EOF
cluster.name: freshet-test
cluster.routing.allocation.disk.threshold_enabled: false
discovery.type: single-node
network.host: 127.0.0.1
http.port: $(free_port)
transport.port: 0
node.portsfile: true
path.data: $work/data
path.logs: $work/logs
EOF
}

# copy_stock_config HOME
copy_stock_config() {
  cp "$1/config/log4j2.properties" "$work/config"
  # The stock options write logs and heap dumps into the installation.
  grep -vE 'logs/|gc\.log|HeapDump' "$1/config/jvm.options" >"$work/config/jvm.options"
}

# launch [NAME=VALUE...] COMMAND...
launch() {
  local account=()
  if ((EUID == 0)); then # The servers refuse to run as root.
    chown -R nobody: "$work"
    account=(--reuid nobody --regid "$(id -g nobody)" --clear-groups)
  fi
  # In a session of its own, it outlasts a Ctrl-C until the command has ended.
  setsid setpriv "${account[@]}" --pdeathsig KILL env --ignore-environment --chdir "$work" \
    PATH=/usr/bin:/bin LANG=C.UTF-8 "$@" </dev/null &>"$log" &
  server=$!
}

port_of() { sed -n '1s/.*://p' "$work/logs/$1.ports"; }

is_ready() {
  [[ -s $work/logs/http.ports && -s $work/logs/transport.ports ]] &&
    curl "${curl_options[@]}" --output /dev/null \
      "$scheme://127.0.0.1:$(port_of http)/_cluster/health?wait_for_status=yellow"
}

await_server() {
  local deadline=$((SECONDS + startup_seconds))
  until is_ready; do
    if ! kill -0 "$server" 2>/dev/null || ((SECONDS > deadline)); then
      tail -n 40 "$log" >&2
      die "${title:?} did not start; the end of its log is above."
    fi
    sleep 0.25
  done
}

kill_server() {
  kill -KILL -- "$server" "-$server" || true
  wait "$server" || true
} 2>/dev/null

restart_server() {
  kill_server
  start_server
  await_server
  say "$title is back"
}

remove_server() {
  [[ -z $server ]] || kill_server
  rm -rf "$work" "$log"
}

# run_beside_server COMMAND...: ends the script, with the command's status.
run_beside_server() {
  have curl || die "curl is missing: run 'sudo apt-get install curl'."
  server='' work='' log=''
  prepare_for "$@"
  work=$(mktemp -d /tmp/freshet-server.XXXXXX) # Not TMPDIR, which may be closed to its account.
  log=$(mktemp)

  say "Starting $title"
  mkdir "$work"/{config,data,logs,tmp}
  write_config
  start_server
  await_server
  FRESHET_TEST_URL=$scheme://127.0.0.1:$(port_of http)
  FRESHET_TEST_TRANSPORT_PORT=$(port_of transport)
  export FRESHET_TEST_URL FRESHET_TEST_TRANSPORT_PORT FRESHET_TEST_SERVER_SCRIPT=$$
  say "$title is at $FRESHET_TEST_URL"
  run_command "$@"
}
