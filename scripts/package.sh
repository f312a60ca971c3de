# shellcheck shell=bash disable=SC2154
# ./run package: a .deb and an archive that runs from any folder. Sourced by ./run.

# shellcheck source=scripts/bundle.sh
source "$root/scripts/bundle.sh"

# Only one of these can be installed at a time.
package_names=(lullwork lullwork-cpu lullwork-vulkan)

# What is loaded by name while a program runs. MKL takes the kernels that suit the processor. libtorch asks cuDNN for its
# version before any attention on a GPU, even with cuDNN switched off, and cuDNN aborts without its graph library.
qt_plugins=(iconengines/libqsvgicon imageformats/libqsvg platforms/libq{xcb,wayland} platformthemes/libqxdgdesktopportal
  platforminputcontexts/lib{compose,ibus}platforminputcontextplugin wayland-decoration-client/libbradient
  wayland-shell-integration/libxdg-shell)
trainer_extras=('libmkl_@(def|mc3|avx2|avx512).so.?' 'libmkl_vml_@(def|cmpt|mc3|avx2|avx512).so.?' libcaffe2_nvrtc.so
  'libnvrtc.so.??' 'libnvrtc-builtins.so.??.?' 'libcudnn_graph.so.?')

# libtorch names these, for Fourier transforms, sparse tensors and clusters of GPUs. They would add 0.9 GB.
never_called=(cudss cufft cufile curand cusparse nccl)

needed_by() { patchelf --print-needed "$1"; }

# Environments write their own path into libraries. Those then look where a system keeps fonts, keyboards and settings.
forget_environment() {
  grep -q -a -F "$1" "$2" || return 0
  PREFIX=$1 perl -0777 -i -pe 's{\Q$ENV{PREFIX}\E[^\0]*}{
    my $old = $&; (my $new = $old) =~ s,\Q$ENV{PREFIX}\E(?=/(etc|var)\b),,g; $new =~ s,\Q$ENV{PREFIX}\E,/usr,g;
    $new . "\0" x (length($old) - length($new)) }ge' "$2"
}

# add_file ENVIRONMENT SOURCE TARGET
add_file() {
  install -D -m 644 "$2" "$3"
  # Intel's and NVIDIA's terms want their files unchanged.
  [[ ${3##*/} =~ ^lib(mkl|cu(blas|d|fft|file|pti|rand|sol|sparse)|nv|nccl) ]] && return
  "$1/bin/x86_64-conda-linux-gnu-strip" --strip-unneeded "$3"
  forget_environment "$1" "$3"
}

# add_libraries ENVIRONMENT FILE...: copies all that the files need, and those of them that lie in the environment.
add_libraries() {
  local environment=$1 file real target
  local -A copies=()
  while read -r file; do
    [[ $file == "$environment"/lib/* ]] || continue
    real=$(realpath "$file")
    target=$tree/${file#"$environment"/}
    if [[ -e $target ]]; then
      : "${copies[$real]:=${target##*/}}"
    elif [[ -n ${copies[$real]:-} ]]; then
      # Two copies of one library would both be loaded.
      ln -s "${copies[$real]}" "$target"
    else
      copies[$real]=${target##*/}
      add_file "$environment" "$real" "$target"
      printf '%s\n' "$file"
    fi
  done < <(printf '%s\n' "${@:2}" && libraries_for "$environment/lib" "${@:2}") >"$work/added"
  records_of "$environment" <"$work/added" >>"$work/records"
}

# add_placeholder ENVIRONMENT LIBRARY: one of the same name, with only the functions that libtorch asks it for. Each of
# them ends the trainer and says why.
add_placeholder() {
  local tools=$1/bin/x86_64-conda-linux-gnu
  {
    cat "$installers/placeholder.c"
    "$tools-nm" --dynamic --defined-only --just-symbols "$1/lib/$2" | cut -d@ -f1 |
      grep -x -F --file=<("$tools-nm" --dynamic --undefined-only --just-symbols "$1/lib/libtorch_cuda.so" | cut -d@ -f1) |
      sed 's/.*/LEFT_OUT(&)/' || true
  } | "$tools-gcc" -x c - -shared -fPIC -Os -s -Wall -Werror "-Wl,-soname,$2,--default-symver" -o "$tree/lib/$2"
  forget_environment "$1" "$tree/lib/$2"
  patchelf --remove-rpath "$tree/lib/$2"
}

# add_placeholders ENVIRONMENT TRAINER
add_placeholders() {
  local name library
  [[ -f $1/lib/libtorch_cuda.so ]] || return 0
  ! "$1/bin/x86_64-conda-linux-gnu-nm" --dynamic --undefined-only --demangle "$2" | grep -i -E 'fft|sparse|c10d|nccl' ||
    die "The trainer now calls those. Take their libraries out of never_called, in scripts/package.sh."
  mkdir -p "$tree/lib"
  for name in "${never_called[@]}"; do
    library=$(needed_by "$1/lib/libtorch_cuda.so" | grep "^lib$name\.so") || continue
    add_placeholder "$1" "$library"
  done
}

# add_programs ENVIRONMENT FILE...
add_programs() {
  local file
  for file in "${@:2}"; do
    add_file "$1" "$file" "$tree/bin/${file##*/}"
    # Of the old kind, which a game launcher's LD_LIBRARY_PATH does not override.
    # shellcheck disable=SC2016
    patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$tree/bin/${file##*/}"
    [[ $file == *.so ]] || chmod 755 "$tree/bin/${file##*/}"
  done
}

# add_torch_trainer ENVIRONMENT TRAINER
add_torch_trainer() {
  local extras=() name
  for name in "${trainer_extras[@]}"; do mapfile -t -O "${#extras[@]}" extras < <(shopt -s extglob && compgen -G "$1/lib/$name"); done
  add_programs "$1" "$2"
  add_placeholders "$1" "$2"
  add_libraries "$1" "$2" "${extras[@]}"
}

# The user's driver is loaded into this trainer, and may need a newer libstdc++, zlib or libxcb than the package has.
# A run path would give the driver the package's, so this trainer has none and needs nothing but the C library.
add_vulkan_trainer() {
  local trainer=$tree/bin/lullwork-trainer-vulkan
  add_programs "$toolchain" "$root/build/bin/lullwork-trainer-vulkan"
  patchelf --remove-rpath "$trainer"
  ! needed_by "$trainer" | grep -v -E '^(lib(c|dl|m|pthread|rt)|ld-linux-x86-64)\.so' ||
    die "The Vulkan trainer needs those libraries. Link them statically, or they can clash with a driver's."
  # Where there is no libtorch, it computes on the CPU too.
  [[ -e $tree/bin/lullwork-trainer ]] || ln -s lullwork-trainer-vulkan "$tree/bin/lullwork-trainer"
}

add_desktop_files() {
  local linux=$installers/linux share=$tree/share size page
  install -D -m 644 "$linux/lullwork.desktop" -t "$share/applications"
  install -D -m 644 "$linux"/*.service -t "$share/systemd/user"
  install -D -m 644 "$root/resources/lullwork.svg" -t "$share/icons/hicolor/scalable/apps"
  for size in 32 64 128; do
    rsvg-convert --width "$size" "$root/resources/lullwork.svg" |
      install -D -m 644 /dev/stdin "$share/icons/hicolor/${size}x$size/apps/lullwork.png"
  done
  mkdir -p "$share"/{metainfo,bash-completion/completions,zsh/vendor-completions,fish/vendor_completions.d}
  page=$(download_page | sed 's/&/\\\&amp;/g')
  sed -e "s|@VERSION@|$version|; s|@DATE@|$(date -u -d "@$moment" +%F)|; ${page:+s|@PAGE@|$page|;} /@PAGE@/d" \
    "$linux/org.lullwork.Lullwork.metainfo.xml" >"$share/metainfo/org.lullwork.Lullwork.metainfo.xml"
  "$tree/bin/lullwork" completions bash >"$share/bash-completion/completions/lullwork"
  "$tree/bin/lullwork" completions zsh >"$share/zsh/vendor-completions/_lullwork"
  "$tree/bin/lullwork" completions fish >"$share/fish/vendor_completions.d/lullwork.fish"
  printf '[Paths]\nPrefix = ..\nPlugins = lib/qt6/plugins\n' >"$tree/bin/qt.conf"
}

# Fills $tree.
lay_out() {
  local programs=("$root"/build/bin/{lullwork,lullwork-desktop,lullwork-parquet.so}) plugins=() name
  for name in "${qt_plugins[@]}"; do plugins+=("$toolchain/lib/qt6/plugins/$name.so"); done
  [[ -z $torch_trainer ]] || add_torch_trainer "$torch_environment" "$torch_trainer"
  add_vulkan_trainer
  add_programs "$toolchain" "${programs[@]}"
  add_libraries "$toolchain" "${programs[@]}" "${plugins[@]}"
  add_desktop_files
  if [[ -d $root/build/bin/translations ]]; then cp -r "$root/build/bin/translations" "$tree/bin"; fi
  cp -r "$root"/{README.md,CHANGELOG.md,CONTRIBUTING.md,docs} "$tree"
  notices <"$work/records" >"$tree/THIRD-PARTY-NOTICES.txt"
  chmod -R u=rwX,go=rX "$tree"
}

# packed FOLDER NAME...: prints a compressed tar file.
packed() {
  tar --create --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$moment" -C "$@" |
    xz --threads=0 --x86 "--lzma2=preset=${LULLWORK_COMPRESSION:-9}"
}

# make_deb NAME FILE: it moves $tree away.
make_deb() {
  local usr=$work/deb/usr program glibc others
  others=$(printf '%s\n' "${package_names[@]}" | grep -v -x -F "$1" | paste -s -d ,)
  glibc=$(find "$tree/bin" "$tree/lib" -type f -exec "$toolchain/bin/x86_64-conda-linux-gnu-readelf" --version-info {} + 2>/dev/null |
    grep -o 'Name: GLIBC_[0-9.]*' | cut -d_ -f2 | sort -V | tail -n 1 || true)
  mkdir -p "$usr"/{bin,lib} "$work/control"
  mv "$tree/share/systemd" "$usr/lib/systemd"
  mv "$tree/share" "$usr/share"
  mv "$tree" "$usr/lib/lullwork"
  for program in lullwork{,-desktop,-trainer,-trainer-vulkan}; do ln -s "../lib/lullwork/bin/$program" "$usr/bin"; done
  mkdir -p "$usr/share/doc/$1"
  ln -s ../../../lib/lullwork/{README.md,CHANGELOG.md,CONTRIBUTING.md,docs,THIRD-PARTY-NOTICES.txt} "$usr/share/doc/$1"
  sed "s/@NAME@/$1/; s/@OTHERS@/${others//,/, }/; s/@VERSION@/$version/; s/@GLIBC@/$glibc/; s/@SIZE@/$(du -sk "$usr" | cut -f1)/" \
    "$installers/linux/control" >"$work/control/control"
  (cd "$work/deb" && find usr -type f -exec md5sum {} + | sort -k2) >"$work/control/md5sums"
  chmod -R u=rwX,go=rX "$work/deb" "$work/control"
  echo 2.0 >"$work/debian-binary"
  packed "$work/control" . >"$work/control.tar.xz"
  packed "$work/deb" . >"$work/data.tar.xz"
  "$toolchain/bin/x86_64-conda-linux-gnu-ar" rcD "$2" "$work"/{debian-binary,control.tar.xz,data.tar.xz}
}

# build_for_package NAME: builds the package's programs, and sets $torch_trainer and $torch_environment where it has them.
# The packages differ in that trainer alone, so all else comes from the CPU flavour's build.
build_for_package() {
  local targets=(lullwork lullwork-desktop lullwork-trainer-vulkan)
  case $1 in
    lullwork)
      build_engine_only lullwork-trainer
      torch_trainer=$root/build/engine-cuda/bin/lullwork-trainer torch_environment=$toolchain
      ;;
    lullwork-cpu)
      targets+=(lullwork-trainer)
      torch_trainer=$root/build/bin/lullwork-trainer torch_environment=$(ensure_environment cpu)
      ;;
  esac
  flavour=cpu
  build_programs "${targets[@]}"
}

# compress NAME: makes the archive and the .deb of $tree, in $out.
compress() {
  local archive=$1-$version-linux-x86_64.tar.xz deb=${1}_${version}_amd64.deb
  rm -f "${out:?}/$archive" "${out:?}/$deb"
  say "Compressing $(du -sb "$tree" | awk '{ printf "%.0f", $1 / 1e6 }') MB, twice."
  install -m 755 "$installers/linux/install" "$tree"
  packed "$work" lullwork >"$work/$archive"
  rm "$tree/install"
  make_deb "$1" "$work/$deb"
  mv "$work/$archive" "$work/$deb" "$out"
  stat --format='%s %n' "$out/$archive" "$out/$deb" | awk '{ size = $1; $1 = ""; printf "%6.0f MB %s\n", size / 1e6, $0 }'
}

# package [--vulkan] [--unpacked]
package() {
  local out=$root/build/packages argument name="" unpacked=false torch_trainer="" torch_environment="" version moment
  local work=$out/work tree=$out/work/lullwork
  for argument in "$@"; do
    case $argument in
      --vulkan) name=lullwork-vulkan ;;
      --unpacked) unpacked=true ;;
      *) usage_error "./run package has no option $argument." ;;
    esac
  done
  [[ -z $name || -z $flavour ]] || usage_error "Name one package: --cpu, --cuda or --vulkan."
  if [[ -z $name ]]; then
    [[ -n $flavour ]] || flavour=$(detect_flavour)
    if [[ $flavour == cuda ]]; then name=lullwork; else name=lullwork-cpu; fi
  fi
  build_for_package "$name"
  PATH=$(ensure_environment package)/bin:$PATH
  version=$(project_version)
  moment=$(git -C "$root" log -1 --format=%ct 2>/dev/null || date +%s)
  rm -rf "$work"
  mkdir -p "$tree"
  lay_out
  # Binding every name at once finds a missing one without a GPU.
  env -u LD_LIBRARY_PATH LD_BIND_NOW=1 "$tree/bin/lullwork-trainer" --version >/dev/null || die "The packaged trainer does not start."
  if $unpacked; then
    rm -rf "${out:?}/$name"
    mv "$tree" "$out/$name"
    echo "$out/$name"
  else
    compress "$name"
  fi
  rm -rf "$work"
}
