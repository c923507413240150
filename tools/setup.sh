# shellcheck shell=bash
# For ./dev: installs what is missing, and builds.

readonly BUILD_PACKAGES=(
  g++ ccache cmake ninja-build pkg-config libprotobuf-dev protobuf-compiler libspdlog-dev libdw-dev
  libelf-dev libseccomp-dev libcli11-dev libyaml-cpp-dev libpugixml-dev libre2-dev libopenmpi-dev
  openmpi-bin libgtest-dev libgmock-dev rapidjson-dev python3-venv python3-pytest
)
readonly TEST_PACKAGES=(
  googletest python3-pytest-timeout python3-pytest-xdist python3-mpi4py python3-networkx strace
  iproute2 procps chromium fonts-dejavu-core gdb cmark-gfm patchelf libxml2-utils python3-yaml
)
readonly PYTHON=/usr/bin/python3 # The one that sees the python3-* packages.

# Ninja's own choice, two more, is slower in all.
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

say() { echo "dev: $*" >&2; }

fail() {
  say "$@"
  exit 1
}

# Runs a command and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || fail "$* failed:"$'\n'"$output"
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    command -v sudo >/dev/null || fail "this needs root, and there is no sudo: $*"
    sudo "$@"
  fi
}

has_program() { PATH=$PATH:/usr/sbin:/usr/local/sbin command -v "$1" >/dev/null; }

# with_lock FILE COMMAND...: runs a command or a function while no other holds the lock on FILE.
with_lock() {
  {
    flock 9
    "${@:2}" 9<&-
  } 9<"$1"
}

# Runs a function while no other ./dev of this checkout installs, or builds in build/ itself.
exclusively() { with_lock CMakeLists.txt "$@"; }

# timed NAME COMMAND...: runs it, and says how long it took, whether or not it succeeds.
timed() (
  name=$1
  # shellcheck disable=SC2064 # The start is that of now.
  trap "say \"time for \$name: \$((SECONDS - $SECONDS)) s\"" EXIT
  "${@:2}"
)

install_packages() {
  local package installed missing=()
  if ! has_program dpkg-query; then
    say "there is no apt here; assuming that you have the like of: $*"
    return
  fi
  installed=$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package; do
    grep -qxF "$package installed" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  as_root apt-get -qq update || say "going on with the package lists that are here"
  quietly as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
    install --no-install-recommends "${missing[@]}"
}

# The tests start daemons of their own, so the services that come with these packages are switched
# off. A machine that has any Slurm already keeps it as it is.
install_slurm() {
  if has_program sbatch || has_program slurmd || has_program slurmctld; then return; fi
  local service services=(slurmd slurmctld)
  has_program munged || services+=(munge)
  install_packages slurm-client "${services[@]}"
  for service in "${services[@]}"; do
    if [[ -d /run/systemd/system ]]; then
      quietly as_root systemctl disable --now "$service"
    elif [[ -x /etc/init.d/$service ]]; then
      as_root "/etc/init.d/$service" stop >/dev/null 2>&1 || true
    fi
  done
}

install_venv() {
  if cmp -s requirements-dev.txt .venv/installed.txt; then return; fi
  say "installing requirements-dev.txt into .venv"
  "$PYTHON" -m venv .venv
  .venv/bin/python -m pip install --quiet --disable-pip-version-check -r requirements-dev.txt
  cp requirements-dev.txt .venv/installed.txt
}

# unpack_requirements LIST FOLDER: for packages that stay out of .venv's own.
unpack_requirements() {
  install_venv
  if cmp -s "$1" "$2/installed.txt"; then return; fi
  say "unpacking $1 into $2"
  rm -rf "$2"
  .venv/bin/python -m pip install --quiet --disable-pip-version-check --no-deps --no-compile --target "$2" \
    -r "$1"
  cp "$1" "$2/installed.txt"
}

install_vendor_files() { unpack_requirements requirements-vendor.txt .venv/vendor; }

# configure_with_cache ARG...: runs cmake, and has the build compile through tools/ccache.sh.
configure_with_cache() {
  local language launcher='' launchers=()
  if has_program ccache; then launcher=$PWD/tools/ccache.sh; fi
  for language in C CXX CUDA; do launchers+=("-DCMAKE_${language}_COMPILER_LAUNCHER=$launcher"); done
  quietly cmake "$@" "${launchers[@]}"
}

install_libraries() {
  local boost=libboost-dev
  # Debian 12's default Boost is 1.74.
  if grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then boost=libboost1.81-dev; fi
  install_packages "${BUILD_PACKAGES[@]}" "$boost"
}

configure() {
  install_libraries
  configure_with_cache --preset default
}

# build [TARGET...]
build() {
  configure
  install_venv
  cmake --build --preset default --target "${@:-all}"
  install -C -D .venv/bin/py-spy build/lib/rankwatch/py-spy
}

install_test_tools() {
  install_packages "${TEST_PACKAGES[@]}"
  install_packages "lib$(basename "$(readlink -f "$PYTHON")")-testsuite" # CPython's own tests.
  install_slurm
  install_vendor_files
  local list
  for list in tests/requirements/*.txt; do
    unpack_requirements "$list" ".venv/pytests/$(basename "$list" .txt)"
  done
}

prepare_tests() {
  install_test_tools
  build all
  tools/junit_schema.sh
}
