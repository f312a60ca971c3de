# shellcheck shell=bash disable=SC2154
# Runs clang-tidy on every translation unit that has changed since it last passed. Sourced by lint.sh.

# Prints the file and every file of ours that it includes, directly or not, each once.
include_closure() {
  awk -v first="$1" -v root="$root/" 'BEGIN {
    queue[count = 1] = first
    for (i = 1; i <= count; i++) {
      print queue[i]
      while ((getline line < queue[i]) > 0) {
        if (split(line, part, "\"") != 3 || part[1] != "#include " || part[2] !~ /\.(h|cpp)$/) continue
        name = index(part[2], root) == 1 ? substr(part[2], length(root) + 1) : part[2]
        if (name !~ /\//) name = "tests/windows/" name
        if (!seen[name]++) queue[++count] = name
      }
      close(queue[i])
    }
  }'
}

# units_for FOLDER SOURCES prints the translation units that cover those sources: each unity file of that build folder
# that includes one of them, and then each source that is compiled alone.
units_for() {
  local unit members alone=$2
  while read -r unit; do
    members=$(include_closure "$unit" | grep -xFf <(echo "$2")) || continue
    echo "$unit"
    alone=$(grep -vxFf <(echo "$members") <<<"$alone" || true)
  done < <(sed -n 's|^ *"file": "\(.*/Unity/.*\)",$|\1|p' "$1/compile_commands.json")
  echo "$alone"
}

# tidy_units UNITS OPTION... skips a unit that has passed before. An empty file records each pass, and is named by the
# hash of everything that could change the result.
tidy_units() {
  local rules unit record
  rules=$(cat .clang-tidy cmake/{compilers,fast_builds}.cmake installers/environment-{lint,"$flavour"}.yml | sha256_of_input)
  # shellcheck disable=SC2016
  while read -r unit; do
    [[ -n $unit ]] || continue
    record=$cache/tidy/$({ echo "$rules" && include_closure "$unit" | grep -v /Unity/ | xargs sha256sum; } | sha256_of_input)
    [[ -f $record && $tidy_all == false ]] || printf '%s\0%s\0' "$unit" "$record"
  done <<<"$1" | env "$huge_pages" xargs -0 -r -n 2 -P "$(parallel_jobs)" bash -c '
    if report=$("${@:1:$#-1}" 2>&1); then touch "${!#}"; else echo "$report" && exit 1; fi' tidy \
    "$linters/bin/clang-tidy" --quiet --config-file=.clang-tidy --extra-arg=-w "${@:2}"
}

tidy_for_windows() {
  local headers
  if [[ ${CI:-} != true && ! -d $wine_folder ]]; then
    say "The code for Windows is tidied only once ./run wine has built it, and in CI."
    return
  fi
  configure_without_window
  in_toolchain cmake --build "$wine_folder" --target build.ninja >/dev/null
  headers=$(dirname "$(x86_64-w64-mingw32-g++ -print-libgcc-file-name)")/include/c++
  # clang would otherwise try to read GCC's precompiled header.
  mkdir -p "$wine_folder/tidy"
  sed 's|-Winvalid-pch -include |-Xclang -include -Xclang |' "$wine_folder/compile_commands.json" >"$wine_folder/tidy/compile_commands.json"
  tidy_units "$(units_for "$wine_folder" "$1")" -p "$wine_folder/tidy" --extra-arg-before=--target=x86_64-w64-mingw32 \
    "--extra-arg=--sysroot=$mingw/x86_64-w64-mingw32/sysroot/usr" --extra-arg=-nostdinc++ "--extra-arg=-isystem$headers" \
    "--extra-arg=-isystem$headers/x86_64-w64-mingw32"
}

# clang-tidy cannot read GCC's precompiled headers, and takes twice as long without any. This function compiles them again
# with clang, and writes a copy of the compile commands that uses them into build/tidy.
precompile_for_clang() {
  local header command
  mkdir -p build/tidy
  sed 's|-Winvalid-pch -include \([^ ]*\)|-include-pch \1.clang|' build/compile_commands.json >build/tidy/compile_commands.json
  while read -r header; do
    command=$(in_toolchain ninja -C build -t commands -s "${header#"$root"/build/}.gch" | sed 's|^.*-gnu-g++ ||; s| -Winvalid-pch.*||')
    [[ $header.clang -nt $header && $(cat "$header.command" 2>/dev/null) == "$linters $command" ]] && continue
    xargs "$linters/bin/clang" --no-default-config --driver-mode=g++ "${clang_options[@]}" -w -fpch-instantiate-templates \
      -c -x c++-header "$header" -o "$header.clang" <<<"$command" || return
    echo "$linters $command" >"$header.command"
  done < <(sed -n 's|^ *"file": "\(.*/cmake_pch.hxx\).cxx",$|\1|p' build/compile_commands.json)
}

# tidy_for_linux SOURCES [OPTION...]
tidy_for_linux() {
  tidy_units "$(units_for build "$1")" -p build/tidy "${clang_options[@]/#/--extra-arg=}" "${@:2}"
}

tidy_for_cuda() {
  local cuda
  if [[ $flavour != cuda && ${CI:-} != true ]]; then
    say "The code that needs CUDA's headers is tidied only with --cuda, and in CI."
    return
  fi
  cuda=$(ensure_environment cuda)
  tidy_for_linux "$1" "--extra-arg-before=-isystem$cuda/include" "--extra-arg-before=-isystem$cuda/targets/x86_64-linux/include"
}

tidy() {
  local sources clang_options status=0 for_windows='^((app|core)/.*|tests)/windows/|/windows/foreground' for_cuda='/cuda_driver\.cpp$'
  choose_toolchain
  configure "$root/build"
  clang_options=("--gcc-toolchain=$toolchain" "--sysroot=$toolchain/x86_64-conda-linux-gnu/sysroot")
  # Some sources include what moc and the shader compiler generate.
  in_toolchain cmake --build build --parallel "$(parallel_jobs)" --target generated_sources >/dev/null || return
  precompile_for_clang || return
  mkdir -p "$cache/tidy"
  sources=$(project_files '*.cpp')
  say "Running clang-tidy on what has changed since it last passed."
  # The subshell keeps the cross-compiler's settings to itself.
  (tidy_for_windows "$(grep -E "$for_windows" <<<"$sources")") || status=1
  tidy_for_cuda "$(grep -E "$for_cuda" <<<"$sources")" || status=1
  tidy_for_linux "$(grep -vE "$for_windows|$for_cuda" <<<"$sources")" && return "$status"
}
