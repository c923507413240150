# shellcheck shell=bash
# For ./dev lint and ./dev format.

readonly LINT_PACKAGES=(
  git python3-venv clang-22 clang-format-19 clang-tidy-22 clang-tools-22 shellcheck node-typescript
)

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

generate_headers() {
  configure
  quietly cmake --build --preset default --target rankwatch_generated
}

tidy() {
  exclusively generate_headers && "$PYTHON" tools/tidy.py "$@"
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
    .venv/bin/python -m mypy --strict --no-error-summary worker/rankwatch_*/ runner/probe/*.py \
      runner/witness/snapshot/*.py tools/*.py tools/package/*.py || failed+=(mypy)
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
