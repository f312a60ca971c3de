# shellcheck shell=bash disable=SC2154
# Makes the installers for Windows, in build/packages. Sourced by windows.sh.

# libtorch names these libraries, and the trainer never calls them. With them, the CUDA trainer would hardly fit in the
# 2 GiB that NSIS and a GitHub release allow.
never_called_on_windows='^(cudss|cufft|cufile|curand|cusolver|cusparse|magma)'

windows_installer() { echo "$root/build/packages/$1-$(project_version)-setup.exe"; }

# imports_of FILE prints a line "LIBRARY FUNCTION" for each function that a Windows program or library imports.
imports_of() {
  x86_64-w64-mingw32-objdump --private-headers "$1" |
    awk '$1 == "DLL" { library = $3 } NF == 0 { library = "" } library && $1 ~ /^[0-9a-f]+$/ { print library, $NF }'
}

# add_dlls TARGET FOLDER...: copies from those folders each library that the target's files need, directly or not, and
# prints where it came from. What no folder has is a part of Windows.
add_dlls() {
  local target=$1 queue i name file
  mapfile -t queue < <(find "$target" -name '*.exe' -o -name '*.dll')
  for ((i = 0; i < ${#queue[@]}; i++)); do
    while read -r name; do
      [[ ! ${name,,} =~ ^(api-ms-|ucrtbase)|$never_called_on_windows ]] || continue
      file=$(find "${@:2}" -maxdepth 1 -iname "$name" -print -quit)
      [[ -n $file ]] || continue
      ! cmp --silent "$file" "$target/$name" || continue
      install -m 644 "$file" "$target/$name"
      queue+=("$target/$name")
      echo "$file"
    done < <(imports_of "${queue[i]}" | cut -d' ' -f1 | sort -u)
  done
}

# add_runtime_files FOLDER: adds what the programs in it need to run, and prints where each file came from.
add_runtime_files() {
  local prefix folders=("$windows_environment/Library/bin" "$mingw/x86_64-w64-mingw32/lib")
  for prefix in "${windows_libraries[@]}"; do [[ ! -d $prefix/bin ]] || folders+=("$prefix/bin"); done
  add_dlls "$1" "${folders[@]}"
  install -m 644 "$windows_environment/Library/ssl/cacert.pem" "$1"
  echo "$windows_environment/Library/ssl/cacert.pem"
}

# These patterns match the licences in a source archive. All but the first are for the parts of Qt that are built.
licence_files=('(COPYING|LICENSE)[^/]*' 'LICENSES/(L?GPL-3.0-only|Apache-2.0|Unicode-3.0).txt' 'src/svg/XSVG_LICENSE.txt'
  'src/3rdparty/(blake2|D3D12.*|double-conversion|easing|harfbuzz-ng|icc|libpng|libpsl|pcre2|rfc6234|sha3|tinycbor|zlib)/.*(COPYING|LICEN[SC]E).*'
  '(src/gui/(painting|rhi|text)|util/gradientgen)/LICENSE.*')

# Prints the licences of a library that was built from source, with those of the code of others that it contains.
source_notices() {
  local text
  printf '\n======== %s, built from %s\n' "$(basename "${1%-*}")" "$(basename "$1"/*.orig.tar.*)"
  while read -r text; do
    printf '\n---- %s\n\n' "${text#"$1"/source/}" && cat "$text"
  done < <(find "$1/source" -type f -regextype posix-extended -regex ".*/source/($(IFS='|' && echo "${licence_files[*]}"))" | sort)
}

# windows_notices FILE: the file lists the libraries that were copied.
windows_notices() {
  local prefix
  {
    grep -F "$windows_environment/" "$1" | records_of "$windows_environment"
    # The compiler's own libraries, and the headers that were compiled in
    printf '%s\n' "$mingw"/conda-meta/{gcc_impl,mingw-w64-ucrt-x86_64-crt}*.json
    compiled_in_records "$toolchain" | grep -v wayland
  } | notices
  for prefix in "${windows_libraries[@]}"; do source_notices "$prefix"; done
}

# make_installer SCRIPT FOLDER FILE [MAKENSIS OPTION...]
make_installer() {
  local sign=$installers/windows/sign.sh
  find "$2" -name 'lullwork*.exe' -exec "$sign" {} +
  (cd "$installers/windows" && LC_ALL=C.UTF-8 makensis -V2 -WX "-DVERSION=$(project_version)" "-DFILES=$2" "-DOUT=$3" "-DSIGN=$sign" "${@:4}" "$1")
  stat --format='%s %n' "$3" | awk '{ size = $1; $1 = ""; printf "%6.1f MB %s\n", size / 1e6, $0 }'
}

# winget needs the installer's address, so only a build that knows its releases on GitHub has a manifest.
write_winget_manifest() {
  local page version template out=$root/build/packages/winget
  page=$(download_page) version=$(project_version)
  rm -rf "$out"
  [[ $page == */releases/latest ]] || return 0
  mkdir -p "$out"
  for template in "$installers"/windows/winget/*.yaml; do
    sed "s|@VERSION@|$version|; s|@URL@|${page%/latest}/download/v$version/${1##*/}|; s|@PAGE@|${page%/releases/latest}|;
      s|@SHA256@|$(sha256_of_input <"$1")|" "$template" >"$out/${template##*/}"
  done
}

package_windows() {
  local built=$root/build/windows/bin work=$root/build/packages/windows qt=${windows_libraries[-3]} name
  local tree=$work/files
  rm -rf "$work"
  mkdir -p "$tree/bin/platforms" "$work/sources"
  for name in lullwork lullwork-desktop lullwork-trainer-vulkan; do
    x86_64-w64-mingw32-strip -o "$tree/bin/$name.exe" "$built/$name.exe"
  done
  x86_64-w64-mingw32-strip -o "$work/lullwork-setup-helper.exe" "$built/lullwork-setup-helper.exe"
  "$installers/windows/sign.sh" "$work/lullwork-setup-helper.exe"
  # Where there is no libtorch, the Vulkan trainer computes on the CPU too.
  cp "$tree"/bin/lullwork-trainer{-vulkan,}.exe
  cp "$qt/plugins/platforms/qwindows.dll" "$tree/bin/platforms"
  printf '[Paths]\nPlugins = .\n' >"$tree/bin/qt.conf"
  add_runtime_files "$tree/bin" >"$work/copied"
  x86_64-w64-mingw32-strip "$tree"/bin/lib{stdc++-6,gcc_s_seh-1}.dll
  if [[ -d $built/translations ]]; then cp -r "$built/translations" "$tree/bin"; fi
  cp -r "$root"/{README.md,CHANGELOG.md,CONTRIBUTING.md,docs} "$tree"
  windows_notices "$work/copied" >"$tree/THIRD-PARTY-NOTICES.txt"
  # The LGPL obliges a release to offer the source of Qt and Qwt.
  for name in "${windows_libraries[@]: -3}"; do cp "$name"/*.orig.tar.* "$work/sources"; done
  make_installer lullwork.nsi "$tree" "$(windows_installer lullwork)" "-DHELPER=$work/lullwork-setup-helper.exe"
  write_winget_manifest "$(windows_installer lullwork)"
}

# add_placeholder_dlls FOLDER PATTERN: makes each imported library whose name matches, with only the functions that the
# folder's files ask it for. Each of them ends the trainer and says why.
add_placeholder_dlls() {
  local file library imports
  imports=$(for file in "$1"/*.{exe,dll}; do imports_of "$file"; done | grep -i -E "$2" | sort -u)
  for library in $(cut -d' ' -f1 <<<"$imports" | uniq); do
    {
      cat "$installers/placeholder.c"
      # libtorch calls magma_init whenever it starts CUDA.
      awk -v library="$library" '$1 == library { print $2 == "magma_init" ? "int magma_init(void) { return 0; }" : "LEFT_OUT(" $2 ")" }' <<<"$imports"
    } | x86_64-w64-mingw32-gcc -x c - -shared -static -Os -s -o "$1/$library"
  done
}

# package_cuda_trainer PROGRAM: makes the optional installer around the trainer that MSVC has built.
package_cuda_trainer() {
  local work=$root/build/packages/windows-cuda environment libraries
  local tree=$work/files
  require_programs makensis
  [[ -f $1 ]] || die "There is no file $1."
  PATH=$(ensure_environment mingw)/bin:$PATH
  environment=$(CONDA_SUBDIR=win-64 CONDA_OVERRIDE_WIN=10 ensure_environment msvc)
  libraries=$environment/Library/bin
  rm -rf "$work"
  install -D "$1" "$tree/lullwork-trainer.exe"
  # These are loaded by name. libtorch asks cuDNN for its version, and cuDNN aborts without its graph library.
  find "$libraries" -regextype posix-extended \
    -regex '.*/(mkl_(vml_)?(def|cmpt|mc3|avx2|avx512|core|intel_thread)[.].*|caffe2_nvrtc|torch_cuda|cudnn_graph64_9|nvrtc.*)[.]dll' \
    -exec cp {} "$tree" \; -print >"$work/copied"
  add_dlls "$tree" "$libraries" >>"$work/copied"
  add_placeholder_dlls "$tree" "$never_called_on_windows"
  records_of "$environment" <"$work/copied" | notices >"$tree/THIRD-PARTY-NOTICES.txt"
  make_installer cuda.nsi "$tree" "$(windows_installer lullwork-cuda)"
}
