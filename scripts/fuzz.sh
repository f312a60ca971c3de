# shellcheck shell=bash disable=SC2154
# ./run fuzz: the parsers under libFuzzer, ASan and UBSan. Sourced by ./run.

fuzz_folder=$root/build/fuzz

# Sets $clang to the folder of the fuzzing environment.
build_fuzzer() {
  choose_toolchain
  clang=$(ensure_environment fuzz)
  # With the standard library that the other libraries were built for.
  local options=(-S "$root/tests/fuzz" "-DCMAKE_CXX_COMPILER=$clang/bin/clang++"
    "-DCMAKE_CXX_FLAGS=--no-default-config --gcc-toolchain=$toolchain"
    "-DCMAKE_SYSROOT=$toolchain/x86_64-conda-linux-gnu/sysroot" "-DCMAKE_PREFIX_PATH=$toolchain"
    "-DCMAKE_BUILD_RPATH=$toolchain/lib" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_LINKER_TYPE=MOLD)
  configure_once "$fuzz_folder" "${options[@]}"
  in_toolchain cmake --build "$fuzz_folder" --parallel "$(parallel_jobs)" >&2
}

# fuzz_one TARGET SECONDS: prints the target's line, and fails on a finding.
fuzz_one() {
  local target=$1 work=$fuzz_folder/$1 status=0 TIMEFORMAT='%0U %0S' user system runs edges input verdict="nothing found"
  local log=$work/log corpora=("$work/corpus" "$work/seeds")
  rm -rf "$work/seeds" "$work/scratch"
  mkdir -p "${corpora[@]}" "$work/scratch" "$work/found"
  if [[ -d $root/tests/fuzz/findings/$target ]]; then corpora+=("$root/tests/fuzz/findings/$target"); fi
  # The program times each input by the processor, so libFuzzer's wall clock is turned off.
  { time TMPDIR=$work/scratch ASAN_SYMBOLIZER_PATH=$clang/bin/llvm-symbolizer "$fuzz_folder/fuzzer" "--target=$target" \
    "--write-seeds=$work/seeds" "-max_total_time=$2" -max_len=8192 -timeout=0 -report_slow_units=86400 -print_funcs=0 \
    -entropic_scale_per_exec_time=1 -print_final_stats=1 "-artifact_prefix=$work/found/" "${corpora[@]}" >"$log" 2>&1; } \
    2>"$work/time" || status=$?
  read -r user system < <(tail -n 1 "$work/time")
  runs=$(sed -n 's/^stat::number_of_executed_units: *//p' "$log")
  edges=$(sed -n 's/^#[0-9].* cov: \([0-9]*\) .*/\1/p' "$log" | tail -n 1)
  input=$(sed -n 's/.*Test unit written to //p' "$log" | tail -n 1)
  if [[ -n $input ]]; then
    verdict="FINDING: the input is $input, and the report ends $log"
  elif ((status != 0)); then
    verdict="FAILED with status $status: see $log"
  fi
  printf '%-12s %10s runs %6s edges %5s CPU s   %s\n' "$target" "${runs:-0}" "${edges:-0}" $((user + system)) "$verdict"
  return "$status"
}

fuzz() {
  local known=(delta jinja packed rollouts safetensors shard protocol tokenizer) targets=() seconds=600
  while (($# > 0)); do
    if [[ $1 == --seconds ]]; then
      [[ ${2:-} =~ ^[1-9][0-9]{0,7}$ ]] || usage_error "--seconds needs a whole number from 1 to 99999999."
      seconds=$2
      shift
    elif [[ ! $1 =~ ^[a-z]+$ || " ${known[*]} " != *" $1 "* ]]; then
      usage_error "There is no fuzz target \"$1\". Name any of: ${known[*]}."
    elif [[ " ${targets[*]} " != *" $1 "* ]]; then
      targets+=("$1")
    fi
    shift
  done
  ((${#targets[@]} > 0)) || targets=("${known[@]}")
  build_fuzzer
  say "Fuzzing for $seconds s each: ${targets[*]}."
  export root fuzz_folder clang
  export -f fuzz_one
  # shellcheck disable=SC2016
  printf '%s\n' "${targets[@]}" | xargs -P "$(nproc)" -I TARGET bash -c 'fuzz_one "$@" || exit 1' fuzz TARGET "$seconds" ||
    exit 1
}
