# shellcheck shell=bash
# For ./dev lint and ./dev format.

readonly LINT_PACKAGES=(git python3-venv clang-format-19 clang-tidy-22 shellcheck node-typescript)

# Sorts the given files, or else all that git does not ignore, into the arrays below.
cpp_files=() script_files=() python_files=() typed_files=() shell_files=()
sort_files() {
  local file files=()
  for file; do
    [[ $file == /* ]] || file=$CALLERS_FOLDER/$file
    [[ -f $file ]] || fail "$file is not a file"
    files+=("$(realpath --relative-to=. "$file")")
  done
  if (($# == 0)); then
    mapfile -d '' files < <(git ls-files -z --cached --others --exclude-standard)
    ((${#files[@]})) || fail "git lists no files here"
  fi
  for file in "${files[@]}"; do
    [[ -f $file ]] || continue
    case $file in
    *.cc | *.h | *.c | *.cu | *.cuh) cpp_files+=("$file") ;;
    *.js) script_files+=("$file") ;;
    *.py) python_files+=("$file") ;;
    *.sh | *.sbatch) shell_files+=("$file") ;;
    *)
      case $(head -n 1 "$file" | tr -d '\0') in
      '#!'*python*) python_files+=("$file") ;;
      '#!'*[/\ ]sh | '#!'*[/\ ]sh\ * | '#!'*[/\ ][bd]ash*) shell_files+=("$file") ;;
      esac
      ;;
    esac
    if [[ $file == worker/*.py || $file == runner/*.py || $file == tools/*.py ]]; then typed_files+=("$file"); fi
  done
}

# Leaves a stamp, as old as the start of the check, for a unit that passes. A layer's unit lies in
# build/, so its settings are looked up from the layer's own folder.
tidy_unit() {
  local stamp=build/tidy/$1.passed folder=${1#build/} output
  until [[ -f $folder/.clang-tidy ]]; do folder=$(dirname "$folder"); done
  install -D -m 644 /dev/null "$stamp.new"
  if ! output=$(clang-tidy-22 -p build --quiet "--config-file=$folder/.clang-tidy" "$1" 2>&1); then
    grep -v ' generated\.$' <<<"$output"
    return 1
  fi
  mv "$stamp.new" "$stamp"
}

# Builds the units that hold the given sources, and notes their objects in the caller's `objects`.
make_objects() {
  local unit sources=("${@/%.h/.cc}")
  configure
  while read -r unit; do
    # A unit is a source itself, or includes the sources of a layer.
    { echo "\"$unit\"" && cat "$unit"; } | grep -F -f <(printf "\"$PWD/%s\"\n" "${sources[@]}") \
      >/dev/null || continue
    objects[${unit#"$PWD/"}]=$(ninja -C build -t query "$unit" | sed -n '0,/\.o$/s/^ *\(.*\.o\)$/\1/p')
  done < <(sed -n 's/^ *"file": "\(.*\.c[cx]x\?\)",\?$/\1/p' build/compile_commands.json |
    grep -v '\.pb\.cc$' | sort -u)
  ((${#objects[@]} == 0)) || ninja -C build "${objects[@]}"
}

# Ninja remakes an object whenever its source, a header or a flag changes, so a unit whose stamp is
# newer than its object needs no second look. A header is checked through its own source.
tidy() {
  local unit settings stale=()
  local -A objects=()
  exclusively make_objects "$@" || return
  ((${#objects[@]})) || return 0
  settings=$(clang-tidy-22 --version && git grep --untracked '' -- '*.clang-tidy')
  if [[ $settings != "$(cat build/tidy/settings 2>/dev/null)" ]]; then
    rm -rf build/tidy
    mkdir build/tidy
    echo "$settings" >build/tidy/settings
  fi
  for unit in "${!objects[@]}"; do
    [[ build/tidy/$unit.passed -nt build/${objects[$unit]} ]] || stale+=("$unit")
  done
  say "clang-tidy: ${#stale[@]} of ${#objects[@]} units have changed since they passed"
  ((${#stale[@]})) || return 0
  export -f tidy_unit
  printf '%s\0' "${stale[@]}" | xargs -0 -n 1 -P "$(nproc)" bash -c 'tidy_unit "$@"' tidy
}

# Runs every checker, the quick ones first, and fails at the end if any did.
lint() {
  local failed=()
  exclusively install_packages "${LINT_PACKAGES[@]}"
  exclusively install_venv
  sort_files "$@"
  if ((${#shell_files[@]})); then shellcheck -x "${shell_files[@]}" || failed+=(shellcheck); fi
  if ((${#python_files[@]})); then
    .venv/bin/ruff check --quiet "${python_files[@]}" || failed+=("ruff-check")
    .venv/bin/ruff format --quiet --diff "${python_files[@]}" || failed+=("ruff-format")
  fi
  if ((${#typed_files[@]})); then
    .venv/bin/python -m mypy --strict --no-error-summary worker/rankwatch_*/ runner/probe/*.py tools/package/*.py || failed+=(mypy)
  fi
  if ((${#script_files[@]})); then
    clang-format-19 --dry-run --Werror "${script_files[@]}" || failed+=(clang-format)
    tsc -p runner/report/html/page || failed+=(tsc)
  fi
  if ((${#cpp_files[@]})); then
    clang-format-19 --dry-run --Werror "${cpp_files[@]}" || failed+=(clang-format)
    tidy "${cpp_files[@]}" || failed+=(clang-tidy)
  fi
  ((${#failed[@]} == 0)) || fail "lint failed: ${failed[*]}"
  say "lint passed"
}

format() {
  install_packages "${LINT_PACKAGES[@]}"
  install_venv
  sort_files "$@"
  local braced=("${cpp_files[@]}" "${script_files[@]}")
  if ((${#braced[@]})); then clang-format-19 -i "${braced[@]}"; fi
  if ((${#python_files[@]})); then
    .venv/bin/ruff check --quiet --select I --fix "${python_files[@]}"
    .venv/bin/ruff format --quiet "${python_files[@]}"
  fi
}
