# shellcheck shell=bash disable=SC2154
# ./run test: builds what the chosen tests need, and runs them in parallel. Sourced by ./run.

# run_tests [CTEST ARGUMENT...]
run_tests() {
  local targets=(all) store_environment
  choose_toolchain
  configure "$root/build"
  if (($# > 0)); then
    # A test may have been added since the build was configured.
    in_toolchain cmake --build "$root/build" --target build.ninja >/dev/null
    mapfile -t targets < <(in_toolchain ctest --test-dir "$root/build" --show-only "$@" | sed -n 's/^ *Test *#[0-9]*: //p')
    ((${#targets[@]} > 0)) || die "No test matches: $*"
  fi
  build_programs "${targets[@]}"
  store_environment=$(ensure_environment store)
  use_lavapipe
  # Many tests spend part of their time waiting, so one more than the number of cores runs at once.
  LULLWORK_MINIO=$store_environment/bin/minio "$toolchain/bin/ctest" --test-dir "$root/build" --output-on-failure \
    --no-tests=error --parallel $(($(parallel_jobs) + 1)) "$@"
}
