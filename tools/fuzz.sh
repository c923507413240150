#!/bin/bash
# fuzz.sh [SECONDS] [TARGET...]: runs each tests/fuzz/TARGET_fuzzer.cc, all by default, for that
# long. It starts from tests/fuzz/seeds/TARGET/ and from what earlier runs have added.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/setup.sh
source tools/instrumented.sh

# What the run learns, what it finds and its log go to a folder of the build.
fuzz() {
  local folder=$INSTRUMENTED/fuzz/$1 options=()
  if [[ -f tests/fuzz/$1.dict ]]; then options+=("-dict=tests/fuzz/$1.dict"); fi
  mkdir -p "$folder/corpus"
  if ! UBSAN_OPTIONS=print_stacktrace=1 "$INSTRUMENTED/tests/fuzz/$1_fuzzer" "${options[@]}" \
    "-seed=${FUZZ_SEED:-1}" "-max_total_time=$seconds" -timeout=120 -malloc_limit_mb=256 \
    "-artifact_prefix=$folder/" "$folder/corpus" "tests/fuzz/seeds/$1" >"$folder/log" 2>&1; then
    grep -av '^#[0-9]' "$folder/log" >&2
    return 1
  fi
  say "$1: $(tail -n 1 "$folder/log")"
}

seconds=60
if [[ ${1:-} =~ ^[0-9]+$ ]]; then
  seconds=$((10#$1))
  shift
fi
((seconds > 0)) || fail "a fuzzer needs at least 1 second"

known=(tests/fuzz/*_fuzzer.cc)
known=("${known[@]##*/}")
known=("${known[@]%_fuzzer.cc}")
(($#)) || set -- "${known[@]}"
for target; do
  [[ -f tests/fuzz/${target}_fuzzer.cc ]] || fail "there is no fuzzer '$target'; there are: ${known[*]}"
done

build_instrumented "${@/%/_fuzzer}"
failed=()
for target; do fuzz "$target" || failed+=("$target"); done
((${#failed[@]} == 0)) || fail "found a fault: ${failed[*]}"
