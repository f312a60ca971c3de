# shellcheck shell=bash disable=SC2154,SC2034
# ./run gpu-kit: a folder that tries Lullwork on a GPU machine with no network. Sourced by ./run, after package.sh.

# A machine without a desktop often lacks Vulkan's loader, and the libraries that NVIDIA's Vulkan driver needs to start.
kit_loaders=(libvulkan.so.1 libEGL.so.1 libGL.so.1 libOpenGL.so.0 libX11.so.6 libXext.so.6)
kit_limit_bytes=50000000

# add_kit_programs KIT: gzip rather than xz, because every machine can unpack it.
add_kit_programs() {
  local tree=$work/programs programs=("$root"/build/bin/{lullwork,calibrate_audits})
  add_programs "$toolchain" "${programs[@]}"
  add_libraries "$toolchain" "${programs[@]}"
  add_vulkan_trainer
  # The kit's script puts the CUDA trainer there once it is built.
  rm "$tree/bin/lullwork-trainer"
  tree=$work/programs/loaders
  add_libraries "$toolchain" "${kit_loaders[@]/#/$toolchain/lib/}"
  tar --create --gzip --owner=0 --group=0 --file "$1/programs.tar.gz" -C "$work/programs" bin lib loaders
}

# add_kit_sources KIT: all that the CUDA trainer and the speed benchmark need beyond PyTorch and CUDA.
add_kit_sources() {
  mkdir -p "$1/source/headers/include"
  cp -r "$toolchain"/include/{CLI,nlohmann} "$1/source/headers/include"
  (cd "$root" && cp -r --parents -t "$1/source" CMakeLists.txt cmake core/{base,tensors,architecture,jobs,engine} app/trainer \
    tests/__init__.py tests/{bench,support}/*.py)
}

# add_kit_text KIT: the CMake manual, as in the demo.
add_kit_text() {
  find "$toolchain"/share/cmake-*/Help -name '*.rst' -print0 | LC_ALL=C sort -z | xargs -0 cat >"$1/text.txt"
  compgen -G "$toolchain/conda-meta/cmake-[0-9]*.json" >>"$work/records"
}

gpu_kit() {
  local kit=$root/build/gpu-kit work=$root/build/gpu-kit.new bytes
  (($# == 0)) || usage_error "./run gpu-kit has no option $1."
  # The CUDA trainer is built on the GPU machine, against the PyTorch that it has.
  flavour=cpu
  build_programs lullwork lullwork-trainer-vulkan calibrate_audits
  PATH=$(ensure_environment package)/bin:$PATH
  rm -rf "$work"
  mkdir -p "$work/kit"
  add_kit_programs "$work/kit"
  add_kit_sources "$work/kit"
  add_kit_text "$work/kit"
  cp "$root"/tests/gpu_kit/*.py "$work/kit"
  cp "$root/docs/gpu-kit.md" "$work/kit/README.md"
  notices <"$work/records" >"$work/kit/THIRD-PARTY-NOTICES.txt"
  bytes=$(du -sb "$work/kit" | cut -f1)
  ((bytes < kit_limit_bytes)) || die "The kit takes $bytes bytes, and must stay under $kit_limit_bytes."
  rm -rf "$kit"
  mv "$work/kit" "$kit"
  rm -rf "$work"
  printf '%6d MB  %s\nCopy it to the GPU machine, and start there with: python3 gpu-kit/run.py --help\n' $(((bytes + 500000) / 1000000)) "$kit"
}
