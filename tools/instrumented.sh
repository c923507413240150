# shellcheck shell=bash
# The build that ./dev sanitize and ./dev fuzz share.

readonly INSTRUMENTED=build/sanitize

install_clang() {
  install_libraries
  install_packages clang-22 libclang-rt-22-dev llvm-22
  install_venv
}

compile_instrumented() {
  configure_with_cache --preset sanitize
  cmake --build "$INSTRUMENTED" --target "$@"
  install -C -D .venv/bin/py-spy "$INSTRUMENTED/lib/rankwatch/py-spy"
}

# build_instrumented TARGET...: it has a lock of its own, so that tests can use build/ meanwhile.
build_instrumented() {
  exclusively install_clang
  with_lock CMakePresets.json compile_instrumented "$@"
}
