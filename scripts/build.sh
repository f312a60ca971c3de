# shellcheck shell=bash disable=SC2154
# Configures and builds with an environment's own tools. Sourced by ./run, which sets $root and $flavour.

# Sets $toolchain to the folder of the chosen flavour's environment.
choose_toolchain() {
  [[ ${toolchain_flavour:-none} != "$flavour" ]] || return 0
  if [[ -z $flavour ]]; then flavour=$(detect_flavour); else say "Using the ${flavour^^} flavour, as asked."; fi
  toolchain=$(ensure_environment "$flavour")
  toolchain_flavour=$flavour
}

# With this setting, malloc asks for huge pages, which saves the compilers and clang-tidy about a tenth of their time.
huge_pages=GLIBC_TUNABLES=glibc.malloc.hugetlb=1

# Runs a command as if only the environment were installed, with a compiler cache that other checkouts share.
in_toolchain() {
  env -u CXXFLAGS -u CPPFLAGS -u LDFLAGS -u CONDA_PREFIX PATH="$toolchain/bin:$PATH" "$huge_pages" \
    CCACHE_DIR="$cache/ccache" CCACHE_BASEDIR="$root" CCACHE_NOHASHDIR=1 CCACHE_MAXSIZE=4G \
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime "$@"
}

# configure_once FOLDER CMAKE OPTION...: starts afresh whenever the options or the environment have changed.
configure_once() {
  local folder=$1 options=(-G Ninja -B "$@")
  [[ -f $folder/configured && $(<"$folder/configured") == "${options[*]}" ]] && return
  mkdir -p "$folder"
  rm -f "$folder/configured"
  if ! in_toolchain cmake --fresh "${options[@]}" >"$folder/configure.log" 2>&1; then
    cat "$folder/configure.log" >&2
    die "CMake could not configure $folder."
  fi
  printf '%s' "${options[*]}" >"$folder/configured"
}

# Where invites send people for the app. A clone from GitHub has its releases there.
download_page() {
  if [[ -n ${LULLWORK_DOWNLOAD_PAGE:-} ]]; then
    echo "$LULLWORK_DOWNLOAD_PAGE"
  elif [[ $(git -C "$root" remote get-url origin 2>/dev/null) =~ github\.com[:/]([[:alnum:]._-]+/[[:alnum:]._-]+)/?$ ]]; then
    echo "https://github.com/${BASH_REMATCH[1]%.git}/releases/latest"
  fi
}

# Prints the CMake options for the addresses that are compiled into the app, one a line. CMake would drop a definition
# that holds a #, so the list's key is passed with its percent code.
address_options() {
  local list=${LULLWORK_PROJECT_LIST:-}
  printf '%s\n' "-DLULLWORK_DOWNLOAD_PAGE=$(download_page)" "-DLULLWORK_PROJECT_LIST=${list/\#/%23}" \
    "-DLULLWORK_VERSION_FILE=${LULLWORK_VERSION_FILE:-}"
}

# configure FOLDER [CMAKE OPTION...]
configure() {
  local folder=$1 compiler=$toolchain/bin/x86_64-conda-linux-gnu-g++
  local options=(-S "$root" "${@:2}"
    "-DCMAKE_PREFIX_PATH=$toolchain;$toolchain/targets/x86_64-linux" "-DCMAKE_BUILD_RPATH=$toolchain/lib"
    "-DCMAKE_CXX_COMPILER=$compiler" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_LINKER_TYPE=MOLD
    -DLULLWORK_WARNINGS_AS_ERRORS=ON)
  mapfile -t -O ${#options[@]} options < <(address_options)
  if [[ $flavour == cuda ]]; then
    # libtorch ignores CMAKE_CUDA_ARCHITECTURES. The list runs from the GTX 16 to the RTX 50.
    local cards=${TORCH_CUDA_ARCH_LIST:-7.5 8.0 8.6 8.9 9.0 10.0 12.0+PTX}
    options+=("-DCMAKE_CUDA_COMPILER=$toolchain/bin/nvcc" "-DCMAKE_CUDA_HOST_COMPILER=$compiler" -DCMAKE_CUDA_COMPILER_LAUNCHER=ccache
      "-DCUDA_TOOLKIT_ROOT_DIR=$toolchain/targets/x86_64-linux" "-DTORCH_CUDA_ARCH_LIST=$cards")
  fi
  configure_once "$folder" "${options[@]}"
}

# One compiler for each core, but no more than memory allows: libtorch's and Boost's headers take over 1 GB each.
parallel_jobs() {
  local by_memory cores
  cores=$(nproc)
  by_memory=$(awk '/^MemTotal/ { print int($2 / 2000000) + 1 }' /proc/meminfo)
  echo $((cores < by_memory ? cores : by_memory))
}

# build_programs [TARGET...]
build_programs() {
  (($# > 0)) || set -- lullwork lullwork-trainer lullwork-trainer-vulkan lullwork-desktop
  choose_toolchain
  configure "$root/build"
  # The lock lets several commands of ./run share the build folder.
  in_toolchain flock "$root/build/configured" cmake --build "$root/build" --parallel "$(parallel_jobs)" --target "$@" >&2
}

# build_engine_only [TARGET...]
build_engine_only() {
  choose_toolchain
  configure "$root/build/engine-$flavour" -DLULLWORK_ENGINE_ONLY=ON
  in_toolchain cmake --build "$root/build/engine-$flavour" --parallel "$(parallel_jobs)" --target "${@:-all}" >&2
}
