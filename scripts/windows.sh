# shellcheck shell=bash disable=SC2154
# ./run wine and ./run windows: cross-build the programs for Windows, and test them under Wine. Sourced by ./run.

# shellcheck source=scripts/windows_libraries.sh
source "$root/scripts/windows_libraries.sh"
# shellcheck source=scripts/windows_package.sh
source "$root/scripts/windows_package.sh"

# configure_windows FOLDER [CMAKE OPTION...]: after ensure_windows_toolchain.
configure_windows() {
  local options
  mapfile -t options < <(cross_options && address_options)
  configure_once "$1" -S "$root" "${options[@]}" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DLULLWORK_WARNINGS_AS_ERRORS=ON \
    -DLULLWORK_{TORCH,PARQUET}=OFF  "${@:2}"
}

wine_folder=$root/build/wine

configure_without_window() {
  ensure_windows_toolchain
  configure_windows "$wine_folder" -DLULLWORK_DESKTOP=OFF
}

require_programs() {
  local program
  for program in "$@"; do
    command -v "$program" >/dev/null ||
      die "There is no $program. On Debian: apt install wine wine64 xvfb xauth nsis openbox xdotool xclip jq imagemagick"
  done
}

# with_wine COMMAND...: runs it with a Windows and a display that exist for this command alone. The user's folder has a
# name that no Windows code page but UTF-8 can spell.
with_wine() {
  local scratch status=0
  scratch=$(mktemp -d)
  use_lavapipe
  # Wine would otherwise offer to download .NET and a browser, add menu entries to this desktop, and wait in a debugger.
  # shellcheck disable=SC2016
  env -u WAYLAND_DISPLAY USER='Zoë 测试' WINEPREFIX="$scratch" WINEDEBUG=-all LC_ALL=C.UTF-8 \
    WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;xinput1_4=n' \
    timeout --foreground 1500 xvfb-run --auto-servernum --server-args='-screen 0 1280x900x24' bash -c '
      trap "wineserver --kill; wineserver --wait" EXIT
      wineserver --persistent && wine winecfg -v win10 &>/dev/null && "$@"' wine "$@" || status=$?
  rm -rf "$scratch"
  return "$status"
}

# wine_tests [--no-test | DOCTEST OPTION...]
wine_tests() {
  configure_without_window
  in_toolchain cmake --build "$wine_folder" --parallel "$(parallel_jobs)" -- -k 0 >&2
  add_runtime_files "$wine_folder/bin" >/dev/null
  [[ ${1:-} != --no-test ]] || return 0
  require_programs wine xvfb-run jq
  with_wine "$root/tests/windows/without_window.sh" "$wine_folder/bin" "$@"
}

build_windows_installer() {
  require_programs makensis
  ensure_windows_toolchain
  ensure_windows_qt
  configure_windows "$root/build/windows"
  in_toolchain cmake --build "$root/build/windows" --parallel "$(parallel_jobs)" \
    --target lullwork lullwork-desktop lullwork-trainer-vulkan lullwork-setup-helper fake_program -- -k 0 >&2
  package_windows
}

# try_installer SCRIPT: runs a script of tests/windows that installs the app, beside the Linux programs.
try_installer() {
  require_programs wine xvfb-run openbox xdotool xclip jq import
  build_programs lullwork lullwork-trainer
  with_wine "$root/tests/windows/$1" "$(windows_installer lullwork)"
}

bench_windows() {
  build_windows_installer
  try_installer bench.sh
}

# windows [--no-test | --cuda-trainer PROGRAM]
windows() {
  case ${1:-} in
    "")
      build_windows_installer
      try_installer installed.sh
      ;;
    --no-test) build_windows_installer ;;
    --cuda-trainer) package_cuda_trainer "${2:?Name the lullwork-trainer.exe that MSVC has built.}" ;;
    *) usage_error "./run windows has no option $1." ;;
  esac
}
