# shellcheck shell=bash disable=SC2154
# ./run lint: runs clang-format, shellcheck, actionlint and ruff, and then clang-tidy. Sourced by ./run.

# shellcheck source=scripts/tidy.sh
source "$root/scripts/tidy.sh"

project_files() {
  local file
  git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
    if [[ -f $file ]]; then printf '%s\n' "$file"; fi
  done
}

lint() {
  local argument linters cpp_files shell_files fix=false tidy_all=false
  cd "$root" || exit 1
  for argument in "$@"; do
    case $argument in
      --all) tidy_all=true ;;
      --fix) fix=true ;;
      *) usage_error "./run lint has no option $argument." ;;
    esac
  done
  linters=$(ensure_environment lint)
  mapfile -t cpp_files < <(project_files '*.h' '*.cpp' '*.cu')
  mapfile -t shell_files < <(project_files run .ci/run installers/linux/install '*.sh')
  if $fix; then
    "$linters/bin/clang-format" -i "${cpp_files[@]}"
    "$linters/bin/ruff" format --no-cache --quiet
  fi
  "$linters/bin/clang-format" --dry-run --Werror "${cpp_files[@]}"
  "$linters/bin/shellcheck" --external-sources "${shell_files[@]}"
  PATH=$linters/bin:$PATH "$linters/bin/actionlint" .github/workflows/*.yml
  "$linters/bin/ruff" check --no-cache --quiet
  "$linters/bin/ruff" format --no-cache --check --quiet
  tidy || die "clang-tidy found the problems above."
  say "Lint passed."
}
