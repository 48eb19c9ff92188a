# shellcheck shell=bash
# Set-up that the scripts share. Sourcing it leaves the working directory alone.
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

# Root's cache is outside its home, because the account that runs OpenSearch must read it.
if ((EUID == 0)); then
  cache=/var/cache/freshet
else
  cache=${XDG_CACHE_HOME:-$HOME/.cache}/freshet
fi

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

# at_least MINIMUM COMMAND...: whether the first version number that COMMAND prints is high enough.
at_least() {
  local printed
  printed=$("${@:2}" 2>/dev/null) && [[ $printed =~ [0-9]+(\.[0-9]+)* ]] &&
    printf '%s\n' "$1" "${BASH_REMATCH[0]}" | sort --version-sort --check=quiet
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() { [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>&1) == installed* ]]; }

# Debian starts a service as it installs it, unless this policy file forbids that.
apt_install_without_services() (
  policy=/usr/sbin/policy-rc.d
  if [[ ! -e $policy ]]; then
    trap 'as_root rm -f "$policy"' EXIT
    printf '#!/bin/sh\nexit 101\n' | as_root tee "$policy" >/dev/null
    as_root chmod 755 "$policy"
  fi
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 \
    install -qq --no-install-recommends "$@"
)

# install_packages PURPOSE...: installs what is missing of those lines of packages.txt.
install_packages() {
  have apt-get ||
    die "apt-get is missing: use Debian 12, or install what scripts/lib/packages.txt lists and run 'cmake --preset release'."
  local purpose packages package missing=() had_nginx=false
  while read -r purpose packages; do
    [[ " $* " == *" $purpose "* ]] || continue
    for package in $packages; do is_installed "$package" || missing+=("$package"); done
  done <"$root/scripts/lib/packages.txt"
  ((${#missing[@]} > 0)) || return 0

  ((EUID == 0)) || have sudo || die "sudo is missing: as root, run 'apt-get install ${missing[*]}'."
  say "Installing ${missing[*]}"
  if is_installed nginx-common; then had_nginx=true; fi
  apt_install_without_services "${missing[@]}" >&2
  # The tests start their own nginx, so the system's must not come up at the next boot either.
  if ! $had_nginx && is_installed nginx-common; then as_root update-rc.d nginx disable; fi
}

require_toolchain() {
  at_least 16 "${CXX:-c++}" -dumpfullversion ||
    die "GCC 16 is needed: get it from https://gcc.gnu.org or conda-forge (gxx=16), and set CXX to its g++."
  at_least 4.4 cmake --version ||
    die "CMake 4.4 is needed: get it from https://cmake.org/download or with 'pipx install cmake'."
}

require_micromamba() {
  have micromamba ||
    die "micromamba is needed to fetch OpenSearch: see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
}

# Fails before a long build, rather than after it, if there will be no server.
require_server() { [[ -n ${FRESHET_TEST_URL:-} ]] || require_micromamba; }

# with_server COMMAND...: runs it against FRESHET_TEST_URL or, if that is unset, a new server.
with_server() {
  if [[ -n ${FRESHET_TEST_URL:-} ]]; then exec "$@"; else exec "$root/scripts/with-opensearch" "$@"; fi
}

# configure PRESET
configure() {
  require_toolchain
  install_packages build
  cmake -S "$root" --preset "$1" --log-level=WARNING >&2
}

# build PRESET TARGET...
build() {
  configure "$1"
  cmake --build "$root/build/$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:2}" >&2
}

# install_once FOLDER COMMAND...: has COMMAND fill FOLDER, unless an earlier run finished doing so.
install_once() (
  umask 022
  mkdir -p "$cache"
  exec 9>"$1.lock"
  flock 9
  [[ ! -e $1/.complete ]] || exit 0
  rm -rf "$1"
  "${@:2}" >&2
  touch "$1/.complete"
)
