#!/bin/bash
# Runs tests under ASan and UBSan: the unit tests, and then the real program on a sample of the
# end-to-end tests. Any report is a failure. With arguments, which go to ctest, only unit tests run.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh
source tools/instrumented.sh

# Between them: a fault, a kill, an exit and a hang; descendants, gangs, retries and each framework.
readonly SAMPLE=(
  'tests/e2e/witness/test_deaths.py::test_death['{handler_reraises,sigkill_from_sibling,exit_0,child,gtest_hang}']'
  tests/e2e/witness/test_deaths.py::test_kv_lines_that_pytest_captured_come_oldest_first
  tests/e2e/suites/test_retries.py::test_red_then_green_is_flaky_and_keeps_its_finding
  tests/e2e/suites/test_retries.py::test_a_gang_is_retried_together
  tests/e2e/suites/test_retries.py::test_commands_and_googletest_are_retried
)

# A witness has no stderr, so the reports go to files.
run_sample() {
  local status=0 reports=$PWD/$INSTRUMENTED/reports
  rm -rf "$reports"
  mkdir "$reports"
  ASAN_OPTIONS=log_path=$reports/asan UBSAN_OPTIONS=print_stacktrace=1:log_path=$reports/ubsan \
    RANKWATCH=$INSTRUMENTED/bin/rankwatch "$PYTHON" -m pytest -q -n "$(nproc)" "${SAMPLE[@]}" ||
    status=$?
  if [[ -n $(ls "$reports") ]]; then
    cat "$reports"/* >&2
    fail "a sanitizer has reported on rankwatch"
  fi
  return "$status"
}

if (($#)); then
  build_instrumented unit_tests
  exec ctest --preset sanitize --parallel "$(nproc)" "$@"
fi
exclusively prepare_tests
build_instrumented unit_tests rankwatch
timed "unit tests" ctest --preset sanitize --parallel "$(nproc)"
timed "sanitized end-to-end tests" run_sample
