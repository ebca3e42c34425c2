#!/bin/bash
# Runs clang-format, clang-tidy, ruff, mypy and shellcheck.
#   scripts/lint.sh [--fix] [FILE...]
# With no FILE it checks every file. A kernel's template stands for the C generated from it.
# --fix applies the formatters and ruff's fixes.
set -euo pipefail

fix=false
if [[ ${1-} == --fix ]]; then
  fix=true
  shift
fi
root=$(cd "$(dirname "$0")/.." && pwd)
if (($#)); then
  listing=$(git ls-files --full-name --cached --others --exclude-standard --error-unmatch -- "$@")
else
  listing=$(git -C "$root" ls-files --cached --others --exclude-standard)
fi
cd "$root"
PATH=$root/build/tools/bin:$PATH

scripts/install.sh library tests libbenchmark-dev libomp-19-dev \
  clang-19 clang-format-19 clang-tidy-19 mypy shellcheck ruff

failed=()

matching() { grep -E "$1" <<<"$listing" || true; }

# Runs the command $2... on the files named on standard input, if there are any.
check() {
  echo "== $1"
  xargs --no-run-if-empty --delimiter '\n' "${@:2}" || failed+=("$1")
}

# What clang-tidy has compile commands for. Headers are checked through the files that include
# them. The templates are the same for every instruction set, so one of those is enough.
compiled_sources() {
  {
    matching '\.(c|cc)$' | sed "s|^|$root/|"
    matching '/kernel\.c\.jinja$' | sed "s|^src/\(.*\)/.*|$root/build/lint/generated/\1/avx2.c|"
  } | grep -Fxf <(sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build/lint/compile_commands.json) || true
}

if $fix; then
  check clang-format clang-format-19 -i < <(matching '\.(c|cc|h)$')
  check "ruff check" ruff check --quiet --fix < <(matching '\.py$')
  check "ruff format" ruff format --quiet < <(matching '\.py$')
else
  check clang-format clang-format-19 --dry-run --Werror < <(matching '\.(c|cc|h)$')
  check "ruff check" ruff check --quiet < <(matching '\.py$')
  check "ruff format" ruff format --quiet --diff < <(matching '\.py$')
fi
check mypy mypy --no-error-summary < <(matching '\.py$' | grep -v '^test/')
check shellcheck shellcheck --external-sources < <(matching '\.sh$|^\.ci/run$')

if [[ $(matching '\.(c|cc|jinja)$') ]]; then
  cmake --preset lint --log-level=NOTICE >/dev/null
  check clang-tidy --max-args 1 --max-procs "$(nproc)" \
    clang-tidy-19 --quiet -p build/lint --extra-arg=-fno-caret-diagnostics < <(compiled_sources)
fi

if ((${#failed[@]})); then
  printf 'lint: %s failed\n' "${failed[@]}" >&2
  exit 1
fi
echo "lint: clean"
