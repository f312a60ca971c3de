# shellcheck shell=bash disable=SC2034,SC2154
# Sets up the cross-compiler and the libraries of the Windows programs. What conda-forge does not serve in a form that
# MinGW can link is built from source, once, into the user's cache folder. Sourced by ./run.

# shellcheck source=scripts/debian_sources.sh
source "$root/scripts/debian_sources.sh"

# These libraries are made of headers alone, so the copies in the Linux toolchain serve for Windows too.
portable_headers=(include/{boost,CLI,eigen3,indicators,nlohmann,toml++,vk_video,vulkan} share/eigen3)

# cross_options prints the CMake options of every build for Windows, one to a line.
cross_options() {
  printf '%s\n' --toolchain "$root/cmake/mingw.cmake" -DCMAKE_BUILD_TYPE=Release "-DCMAKE_FIND_ROOT_PATH=$windows_roots" \
    "-DQT_HOST_PATH=${qt_tools:-}"
}

# cross_build SOURCE PREFIX [CMAKE OPTION...]
cross_build() {
  local options
  mapfile -t options < <(cross_options)
  in_toolchain cmake -G Ninja -S "$1" -B "$2/objects" "${options[@]}" "-DCMAKE_INSTALL_PREFIX=$2" "${@:3}" &&
    in_toolchain cmake --build "$2/objects" --parallel "$(parallel_jobs)" &&
    in_toolchain cmake --install "$2/objects" --strip
}

# conda-forge's libcurl for Windows uses Windows' own TLS, which knows no Ed25519.
build_curl() {
  cross_build "$1/source" "$1" -DCMAKE_UNITY_BUILD=ON -DBUILD_SHARED_LIBS=ON -DHTTP_ONLY=ON -DCURL_USE_OPENSSL=ON \
    -DCURL_USE_{LIBPSL,LIBSSH2,PKGCONFIG}=OFF -DUSE_{LIBIDN2,NGHTTP2}=OFF -DCURL_{BROTLI,ZSTD}=OFF -DUSE_WIN32_IDN=ON \
    -DBUILD_{CURL_EXE,EXAMPLES,LIBCURL_DOCS,MISC_DOCS,TESTING}=OFF
}

build_simdjson() { cross_build "$1/source" "$1" -DBUILD_SHARED_LIBS=OFF; }

build_utf8proc() { cross_build "$1/source" "$1" -DBUILD_SHARED_LIBS=OFF; }

# Only what the window uses is built. Debian's archive lacks the headers for graphics tablets.
build_qt6_base() {
  cross_build "$1/source" "$1" -DQT_UNITY_BUILD=ON -DFEATURE_optimize_size=ON -DINPUT_{opengl,openssl}=no \
    -DINPUT_{doubleconversion,harfbuzz,libpng,pcre,zlib}=qt -DINPUT_{freetype,libjpeg,libmd4c}=no \
    -DFEATURE_{concurrent,dbus,icu,printsupport,sql,testlib,vulkan,xml,zstd}=OFF \
    -DFEATURE_{direct2d1_1,gif,graphicsview,http,ico,mdiarea,networklistmanager,pdf,schannel,style_windows11,style_windowsvista,tabletevent,tuiotouch,wizard}=OFF
}

build_qt6_svg() { cross_build "$1/source" "$1" -DQT_UNITY_BUILD=ON; }

build_qwt() { cross_build "$root/installers/windows/qwt" "$1" "-DQWT_SOURCE=$1/source"; }

# ensure_library PACKAGE/SUITE [INPUT...]: builds it with the function named after it, and adds it to $windows_roots.
# Its folder is named by that function, the compiler and the inputs, so a change to any of them builds it again.
ensure_library() {
  local name=${1%/*} recipe prefix
  recipe=build_${name//-/_}
  prefix=$cache/windows/$name-$({ declare -f "$recipe" && cat "$root/cmake/mingw.cmake" && echo "$mingw $*"; } |
    sha256_of_input | cut -c1-12)
  if [[ ! -f $prefix/.complete ]]; then
    say "Building $name for Windows in $prefix. This happens once."
    rm -rf "$prefix"
    unpack_source "$1" "$prefix"
    [[ $name != qt6-base ]] || choose_qt_tools "$prefix"
    "$recipe" "$prefix" &>"$prefix/build.log" || die "$(tail -n 30 "$prefix/build.log")"$'\n'"Could not build $name for Windows."
    rm -rf "$prefix/objects"
    touch "$prefix/.complete"
  fi
  windows_libraries+=("$prefix")
  windows_roots+=";$prefix"
}

# Qt's code generators run on Linux, and must have the very version of its source. This sets $qt_tools.
choose_qt_tools() {
  local version
  version=$(sed -n 's/^set(QT_REPO_MODULE_VERSION "\(.*\)")$/\1/p' "$1/source/.cmake.conf")
  printf 'channels: [conda-forge]\ndependencies: [qt6-main=%s]\n' "$version" >"$1/tools.yml"
  qt_tools=$(ensure_environment qt-tools "$1/tools.yml")
}

# Sets $mingw, $windows_environment, $windows_libraries and $windows_roots, and puts the compiler on the PATH.
ensure_windows_toolchain() {
  local path headers
  flavour=cpu
  choose_toolchain
  mingw=$(ensure_environment mingw)
  windows_environment=$(CONDA_SUBDIR=win-64 CONDA_OVERRIDE_WIN=10 ensure_environment windows)
  PATH=$mingw/bin:$PATH
  headers=$cache/windows/headers-${toolchain##*/}-${mingw##*/}
  mkdir -p "$headers"/{include,share}
  for path in "${portable_headers[@]}"; do ln -sfn "$toolchain/$path" "$headers/$path"; done
  ln -sfn "$toolchain/targets/x86_64-linux/include/nvml.h" "$mingw/include/doctest" "$headers/include"
  windows_libraries=()
  windows_roots="$windows_environment/Library;$mingw/x86_64-w64-mingw32/sysroot/usr;$headers"
  ensure_library curl/forky "$windows_environment"
  ensure_library simdjson/trixie
  ensure_library utf8proc/forky
}

# Adds the window's libraries, after ensure_windows_toolchain.
ensure_windows_qt() {
  local qt
  ensure_library qt6-base/forky
  qt=${windows_libraries[-1]}
  choose_qt_tools "$qt"
  ensure_library qt6-svg/trixie "$qt"
  ensure_library qwt/forky "$qt" "$(<"$root/installers/windows/qwt/CMakeLists.txt")"
}
