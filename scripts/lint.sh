# shellcheck shell=bash disable=SC2154
# ./run lint: clang-format, shellcheck and ruff on everything, and clang-tidy on what changed. Sourced by ./run.

project_files() {
  local file
  git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
    if [[ -f $file ]]; then printf '%s\n' "$file"; fi
  done
}

# Prints the file and every header of ours that it reaches, each once.
include_closure() {
  awk -v first="$1" 'BEGIN {
    queue[count = 1] = first
    for (at = 1; at <= count; at++) {
      print queue[at]
      while ((getline line < queue[at]) > 0) {
        if (split(line, part, "\"") == 3 && part[1] == "#include " && part[2] ~ /\.h$/ && !seen[part[2]]++) queue[++count] = part[2]
      }
      close(queue[at])
    }
  }'
}

# The commit to compare with. A fresh clone has no upstream that differs, so it takes the last half day of history.
lint_base() {
  if [[ -n ${LULLWORK_LINT_BASE:-} ]]; then
    git rev-parse --verify "$LULLWORK_LINT_BASE^{commit}"
  elif git rev-parse --quiet --verify HEAD >/dev/null; then
    git rev-list -1 --before="@$(($(git log -1 --format=%ct) - 12 * 3600))" HEAD
  fi
}

# Prints "FILE VERDICT" for each source that is touched by a change and has no clean verdict yet. A verdict is an empty
# file, named by the hash of all that could change it.
sources_to_tidy() {
  local base=$1 changed="" rules source closure verdict
  if [[ -n $base ]]; then changed=$(git diff --name-only "$base" && git ls-files --others --exclude-standard); fi
  if grep -qxF .clang-tidy <<<"$changed"; then base=""; fi
  rules=$(cat .clang-tidy cmake/rooms.cmake installers/environment-{lint,"$flavour"}.yml | sha256_of_input)
  for source in $(project_files '*.cpp'); do
    closure=$(include_closure "$source")
    if [[ -n $base ]] && ! grep -qxFf <(echo "$closure") <<<"$changed"; then continue; fi
    verdict=$cache/tidy/$({ echo "$rules" && xargs sha256sum <<<"$closure"; } | sha256_of_input)
    [[ -f $verdict ]] || printf '%s\0%s\0' "$source" "$verdict"
  done
}

tidy() {
  local linters=$1 base=$2 sysroot
  choose_toolchain
  configure "$root/build"
  # Tests include what moc generates.
  in_toolchain cmake --build build --target generated_sources >/dev/null
  mkdir -p "$cache/tidy"
  sysroot=$toolchain/x86_64-conda-linux-gnu/sysroot
  # shellcheck disable=SC2016
  sources_to_tidy "$base" | xargs -0 -r -n 2 -P "$(parallel_jobs)" bash -c '
    echo "clang-tidy ${*: -2:1}" >&2
    if report=$("${@:1:$#-1}" 2>&1); then touch "${!#}"; else echo "$report" && exit 1; fi' tidy \
    "$linters/bin/clang-tidy" -p build --quiet "--extra-arg=--gcc-toolchain=$toolchain" "--extra-arg=--sysroot=$sysroot" \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-error
}

lint() {
  local argument base linters cpp_files shell_files fix=false
  cd "$root" || exit 1
  base=$(lint_base)
  for argument in "$@"; do
    case $argument in
      --all) base="" ;;
      --fix) fix=true ;;
      *) usage_error "./run lint has no option $argument." ;;
    esac
  done
  linters=$(ensure_environment lint)
  mapfile -t cpp_files < <(project_files '*.h' '*.cpp' '*.cu')
  mapfile -t shell_files < <(project_files run .ci/run '*.sh')
  if $fix; then
    "$linters/bin/clang-format" -i "${cpp_files[@]}"
    "$linters/bin/ruff" format --no-cache --quiet
  fi
  "$linters/bin/clang-format" --dry-run --Werror "${cpp_files[@]}"
  "$linters/bin/shellcheck" --external-sources "${shell_files[@]}"
  "$linters/bin/ruff" check --no-cache --quiet
  "$linters/bin/ruff" format --no-cache --check --quiet
  tidy "$linters" "$base" || die "clang-tidy found the problems above."
  say "Lint passed."
}
