# shellcheck shell=bash disable=SC2154
# ./run package: a .deb and an archive that runs from any folder. Sourced by ./run.

# shellcheck source=scripts/bundle.sh
source "$root/scripts/bundle.sh"

# What is loaded by name while a program runs. MKL takes the kernels that suit the processor.
qt_plugins=(iconengines/libqsvgicon imageformats/libqsvg platforms/libq{xcb,wayland} platformthemes/libqxdgdesktopportal
  platforminputcontexts/lib{compose,ibus}platforminputcontextplugin wayland-decoration-client/libbradient
  wayland-shell-integration/libxdg-shell)
trainer_extras=('libmkl_@(def|mc3|avx2|avx512).so.?' 'libmkl_vml_@(def|cmpt|mc3|avx2|avx512).so.?' libcaffe2_nvrtc.so
  'libnvrtc.so.??' 'libnvrtc-builtins.so.??.?')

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
    cat "$installers/linux/placeholder.c"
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

# lay_out TRAINER ITS_ENVIRONMENT: fills $tree.
lay_out() {
  local programs=("$root"/build/bin/{lullwork,lullwork-desktop,lullwork-parquet.so}) plugins=() extras=() name
  for name in "${qt_plugins[@]}"; do plugins+=("$toolchain/lib/qt6/plugins/$name.so"); done
  for name in "${trainer_extras[@]}"; do mapfile -t -O "${#extras[@]}" extras < <(shopt -s extglob && compgen -G "$2/lib/$name"); done
  add_programs "$2" "$1"
  add_placeholders "$2" "$1"
  add_libraries "$2" "$1" "${extras[@]}"
  add_programs "$toolchain" "${programs[@]}"
  add_libraries "$toolchain" "${programs[@]}" "${plugins[@]}"
  add_desktop_files
  if [[ -d $root/build/bin/translations ]]; then cp -r "$root/build/bin/translations" "$tree/bin"; fi
  cp -r "$root/README.md" "$root/docs" "$tree"
  notices <"$work/records" >"$tree/THIRD-PARTY-NOTICES.txt"
  chmod -R u=rwX,go=rX "$tree"
}

# packed FOLDER NAME...: prints a compressed tar file.
packed() {
  tar --create --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$moment" -C "$@" |
    xz --threads=0 --x86 "--lzma2=preset=${LULLWORK_COMPRESSION:-9}"
}

# make_deb NAME OTHER_FLAVOUR FILE: it moves $tree away.
make_deb() {
  local usr=$work/deb/usr program glibc
  glibc=$(find "$tree/bin" "$tree/lib" -type f -exec "$toolchain/bin/x86_64-conda-linux-gnu-readelf" --version-info {} + 2>/dev/null |
    grep -o 'Name: GLIBC_[0-9.]*' | cut -d_ -f2 | sort -V | tail -n 1 || true)
  mkdir -p "$usr"/{bin,lib} "$work/control"
  mv "$tree/share/systemd" "$usr/lib/systemd"
  mv "$tree/share" "$usr/share"
  mv "$tree" "$usr/lib/lullwork"
  for program in lullwork lullwork-desktop lullwork-trainer; do ln -s "../lib/lullwork/bin/$program" "$usr/bin"; done
  mkdir -p "$usr/share/doc/$1"
  ln -s ../../../lib/lullwork/{README.md,docs,THIRD-PARTY-NOTICES.txt} "$usr/share/doc/$1"
  sed "s/@NAME@/$1/; s/@OTHER@/$2/; s/@VERSION@/$version/; s/@GLIBC@/$glibc/; s/@SIZE@/$(du -sk "$usr" | cut -f1)/" \
    "$installers/linux/control" >"$work/control/control"
  (cd "$work/deb" && find usr -type f -exec md5sum {} + | sort -k2) >"$work/control/md5sums"
  chmod -R u=rwX,go=rX "$work/deb" "$work/control"
  echo 2.0 >"$work/debian-binary"
  packed "$work/control" . >"$work/control.tar.xz"
  packed "$work/deb" . >"$work/data.tar.xz"
  "$toolchain/bin/x86_64-conda-linux-gnu-ar" rcD "$3" "$work"/{debian-binary,control.tar.xz,data.tar.xz}
}

package() {
  local out=$root/build/packages wanted trainer=$root/build/bin/lullwork-trainer trainers_environment version moment
  local work=$out/work tree=$out/work/lullwork name=lullwork other=lullwork-cpu archive deb
  choose_toolchain
  wanted=$flavour trainers_environment=$toolchain
  # The flavours differ in the trainer alone.
  if [[ $wanted == cuda ]]; then
    build_engine_only
    trainer=$root/build/engine-cuda/bin/lullwork-trainer
  else
    name=lullwork-cpu other=lullwork
  fi
  flavour=cpu
  build_programs
  PATH=$(ensure_environment package)/bin:$PATH
  version=$(project_version)
  moment=$(git -C "$root" log -1 --format=%ct 2>/dev/null || date +%s)
  archive=$name-$version-linux-x86_64.tar.xz deb=${name}_${version}_amd64.deb
  rm -rf "$work" "${out:?}/$archive" "${out:?}/$deb"
  mkdir -p "$tree"
  lay_out "$trainer" "$trainers_environment"
  # Binding every name at once finds a missing one without a GPU.
  env -u LD_LIBRARY_PATH LD_BIND_NOW=1 "$tree/bin/lullwork-trainer" --self-test --device cpu >/dev/null || die "The packaged trainer does not work."
  say "Compressing $(du -sb "$tree" | awk '{ printf "%.0f", $1 / 1e6 }') MB, twice."
  install -m 755 "$installers/linux/install" "$tree"
  packed "$work" lullwork >"$work/$archive"
  rm "$tree/install"
  make_deb "$name" "$other" "$work/$deb"
  mv "$work/$archive" "$work/$deb" "$out"
  rm -rf "$work"
  stat --format='%s %n' "$out/$archive" "$out/$deb" | awk '{ size = $1; $1 = ""; printf "%6.0f MB %s\n", size / 1e6, $0 }'
}
