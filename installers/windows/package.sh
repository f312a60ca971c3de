#!/usr/bin/env bash
# Makes the installer from the build of the preset "msvc". Run it in Git's bash, with MSVC's tools and the environment
# of environment-windows.yml active. Its argument is the package's name: lullwork, lullwork-cpu or
# lullwork-vulkan, which is built with -DLULLWORK_TORCH=OFF.
set -euo pipefail
shopt -s extglob nullglob
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=scripts/environment.sh
source scripts/environment.sh
# shellcheck source=scripts/bundle.sh
source scripts/bundle.sh

# Windows has the C library, and a card's driver brings the Vulkan loader that suits it.
needed_by() {
  dumpbin -nologo -dependents "$1" | tr -d ' \r' | tr '[:upper:]' '[:lower:]' | grep '^[^/\\:]*\.dll$' |
    grep -v '^api-ms-\|^ucrtbase\|^vulkan-1'
}

environment=$(cygpath "$CONDA_PREFIX")
libraries=$environment/Library/bin
tree=build/packages/windows
programs=(build/msvc/bin/lullwork{.exe,-desktop.exe,-parquet.dll,-trainer-vulkan.exe})
# What is loaded by name while a program runs.
plugins=("$environment"/Library/lib/qt6/plugins/{platforms/qwindows,iconengines/qsvgicon,imageformats/qsvg}.dll)
extras=()
if [[ $1 != lullwork-vulkan ]]; then
  programs+=(build/msvc/bin/lullwork-trainer.exe)
  extras+=("$libraries"/@(mkl_?(vml_)@(def|cmpt|mc3|avx2|avx512).+([0-9])|mkl_@(core|intel_thread).*).dll)
fi
# libtorch asks cuDNN for its version before any attention on a GPU, and cuDNN aborts without its graph library.
[[ $1 != lullwork ]] || extras+=("$libraries"/{caffe2_nvrtc,torch_cuda,cudnn_graph64_9}.dll "$libraries"/nvrtc*.dll)
mapfile -t needed < <(libraries_for "$libraries" "${programs[@]}" "${plugins[@]}" "${extras[@]}")

rm -rf "$tree"
mkdir -p "$tree/bin"
for file in "${programs[@]}" "${extras[@]}" "${needed[@]}"; do cp "$file" "$tree/bin"; done
# Where there is no libtorch, the Vulkan trainer computes on the CPU too.
[[ $1 != lullwork-vulkan ]] || cp "$tree"/bin/lullwork-trainer{-vulkan,}.exe
for file in "${plugins[@]}"; do install -D "$file" "$tree/bin/${file#*/qt6/plugins/}"; done
printf '[Paths]\nPlugins = .\n' >"$tree/bin/qt.conf"
cp -r README.md CHANGELOG.md CONTRIBUTING.md docs "$tree"
printf '%s\n' "${plugins[@]}" "${extras[@]}" "${needed[@]}" | records_of "$environment" | notices >"$tree/THIRD-PARTY-NOTICES.txt"
makensis -WX "-DVERSION=$(project_version)" "-DFILES=$(cygpath -aw "$tree")" \
  "-DOUT=$(cygpath -aw "build/packages/$1-$(project_version)-setup.exe")" installers/windows/lullwork.nsi
