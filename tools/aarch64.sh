#!/bin/bash
# For ./dev aarch64, on Debian 12 for x86-64.
#
#   (nothing)      cross-compile the code that depends on the processor
#   all            cross-compile and link the whole program, without MPI and CUDA
#   test [ARG...]  that, and run end-to-end tests on an emulated machine; ARGs go to pytest
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."
source tools/setup.sh

readonly WORK=$PWD/build/aarch64
readonly LIBRARIES=(
  libboost1.81-dev libcli11-dev libdw-dev libgmock-dev libprotobuf-dev libpugixml-dev libre2-dev
  libseccomp-dev libspdlog-dev libyaml-cpp-dev rapidjson-dev
)
readonly GUEST_PACKAGES=(
  base-files bash binutils busybox coreutils dash gdb-minimal libdw1 liblsan0 libprotobuf32
  libpugixml1v5 libre2-9 libseccomp2 libspdlog1.10 libyaml-cpp0.7 mount python3-pytest-timeout
  python3-pytest-xdist strace
)
readonly GUEST_TESTS=(
  witness/test_{deaths,harmless,interrupted_calls,stack_limits,core_files}.py
  -k 'not mpi'
)

# Runs apt-get for arm64 with a state of its own, so that this machine's packages stay as they are.
arm64_apt() {
  mkdir -p "$WORK"/apt/{lists,archives}/partial
  quietly apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
    -o Dir::State="$WORK/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$WORK/apt" \
    -o Debug::NoLocking=true -o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)" "$@"
}

# unpack FOLDER PACKAGE...: fills a folder of WORK with arm64 packages and all that they depend on.
unpack() {
  local root=$WORK/$1 file
  shift
  if [[ $(cat "$root.txt" 2>/dev/null) == "$*" ]]; then return; fi
  say "unpacking for arm64: $*"
  rm -rf "$root" "$root.txt" "$WORK/apt/archives"
  exclusively arm64_apt update # Its hooks may empty the machine's own cache of packages.
  arm64_apt install --download-only --no-install-recommends "$@"
  for file in "$WORK"/apt/archives/*.deb; do dpkg-deb --extract "$file" "$root"; done
  # An absolute link would lead to this machine's own file.
  find "$root" -lname '/*' -name '*.so*' -print0 | while read -rd '' file; do
    ln -sfnr "$root$(readlink "$file")" "$file"
  done
  echo "$*" >"$root.txt"
}

cross_compile() {
  exclusively install_packages g++-aarch64-linux-gnu cmake ninja-build pkg-config protobuf-compiler
  unpack sysroot "${LIBRARIES[@]}"
  configure_with_cache --preset default -B "$WORK/build" --toolchain "$PWD/cmake/aarch64.cmake" \
    "-DCMAKE_SYSROOT=$WORK/sysroot" -DCMAKE_CXX_FLAGS_RELWITHDEBINFO=-O0 -DRANKWATCH_CUDA=OFF \
    -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON \
    -DCMAKE_OPTIMIZE_DEPENDENCIES=ON
  cmake --build "$WORK/build" --target "$@"
}

# Makes guest.cpio of the packages and py-spy, and fetches the kernel.
prepare_guest() {
  local root=$WORK/guest
  install_packages qemu-system-arm cpio python3-venv
  install_venv
  unpack kernel linux-image-cloud-arm64
  unpack guest "${GUEST_PACKAGES[@]}"
  if [[ $root.cpio -nt $root.txt ]]; then return; fi
  quietly .venv/bin/python -m pip install --upgrade --no-deps --platform manylinux2014_aarch64 \
    --target "$root/usr/local" "$(grep ^py-spy requirements-dev.txt)"
  quietly "$PYTHON" -m compileall -q -s "$root" -p / "$root"/usr/lib/python3*
  (cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$root.part"
  mv "$root.part" "$root.cpio"
}

# The guest has the tests and the programs at the same paths as here.
pack_tests() {
  local stage=$WORK/stage
  rm -rf "$stage"
  mkdir -p "$stage"
  cp -r --parents "$PWD"/{tests,configs} "$WORK"/build/{bin,lib,tests/deaths} "$stage"
  cp tools/aarch64-init.sh "$stage/init"
  printf 'CHECKOUT=%q BUILD=%q ARGUMENTS=(%s)\n' "$PWD" "$WORK/build" "${*@Q}" >"$stage/settings"
  cp "$WORK/guest.cpio" "$WORK/initramfs"
  (cd "$stage" && find . | cpio --quiet -o -H newc -R 0:0) >>"$WORK/initramfs"
}

# The guest's clock counts instructions, so its time limits hold however slow the emulation is.
emulate() {
  qemu-system-aarch64 -machine virt -cpu max,pauth-impdef=on,sve=off -m 3G -nic none \
    -icount shift=0,sleep=off -display none -serial stdio -no-reboot -initrd "$WORK/initramfs" \
    -kernel "${KERNEL:-$(echo "$WORK"/kernel/boot/vmlinuz-*)}" -append 'quiet panic=-1' </dev/null |
    tee "$WORK/console.log"
  grep -q '^pytest exited with 0' "$WORK/console.log" || fail "see $WORK/console.log"
}

case ${1:-} in
'') cross_compile rankwatch_witness rankwatch_recorder_module deaths ;;
all) cross_compile rankwatch rankwatch-worker ;;
test)
  shift
  (($#)) || set -- "${GUEST_TESTS[@]}"
  cross_compile rankwatch deaths die gtest_deaths lacks_library leak_checked refuse_ptrace
  prepare_guest
  pack_tests "$@"
  emulate
  ;;
*) fail "aarch64 takes all, test or nothing, not $1" ;;
esac
