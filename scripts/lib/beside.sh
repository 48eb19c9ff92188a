# shellcheck shell=bash
# What the scripts share that run a command beside a server. Each defines:
#   restart_server   kills the server, and starts it again on the same data and ports
#   remove_server    ends the server, if it has started, and removes its files
#
# SIGUSR1 to the script, whose id it exports, restarts the server. With --install in place of a
# command, it only installs the server.
# shellcheck disable=SC2317 # It takes functions that are passed by name for unreachable.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# shellcheck disable=SC2034 # It is for the scripts that source this.
startup_seconds=300

is_listening() { (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# These lie below those that the kernel hands out, so they stay free while a server restarts.
free_port() {
  local port
  while port=$((10000 + SRANDOM % 22000)) && is_listening "$port"; do :; done
  echo "$port"
}

clean_up() {
  trap '' INT TERM HUP USR1
  set +e
  [[ -z $command ]] || { kill "$command" && wait "$command"; }
  remove_server
} 2>/dev/null

# prepare_for COMMAND...: comes before anything that `remove_server` must undo.
prepare_for() {
  (($# > 0)) || die "usage: $0 COMMAND..."
  [[ $1 != --install ]] || exit 0
  command='' restart_wanted=false
  trap clean_up EXIT
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM
  trap 'restart_wanted=true' USR1
}

# run_command COMMAND...: ends the script, with the command's status.
run_command() {
  # In the background, since a shell takes no signal while it waits for a foreground command.
  env --default-signal=INT,QUIT -- "$@" <&0 &
  command=$!
  local status
  while true; do
    status=0
    $restart_wanted || wait "$command" || status=$?
    $restart_wanted || break
    restart_wanted=false
    restart_server
  done
  command=''
  exit "$status"
}
