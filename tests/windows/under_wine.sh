#!/usr/bin/env bash
# This script runs the tests in the given folder, the Vulkan trainer's self-test, and then the installer, with
# fake_program in place of the programs. ./run wine starts it in a fresh Wine prefix, with lavapipe as the driver.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
bin=$1 work=$WINEPREFIX/work
wine winecfg -v win10
wine "$bin/test_windows.exe" "${@:2}"
(($# == 1)) || exit 0

"$root/tests/support/fail_on_validation.sh" wine "$bin/lullwork-trainer-vulkan.exe" --self-test --device vulkan:0

fail() { echo "The installer: $*" >&2 && exit 1; }
install_version() {
  # Wine runs no 32-bit program without a second architecture.
  makensis -V2 -WX "-XTarget amd64-unicode" "-DVERSION=$1" "-DFILES=$work/files" "-DOUT=$work/lullwork-setup.exe" \
    "$root/installers/windows/lullwork.nsi" || exit 1
  wine "$work/lullwork-setup.exe" /S
}
registry() { wine reg query "HKCU\\Software\\$1" /s 2>/dev/null; }

mkdir -p "$work"/files/{bin,docs}
for program in lullwork lullwork-desktop dropped-later; do cp "$bin/fake_program.exe" "$work/files/bin/$program.exe"; done
x86_64-w64-mingw32-strip "$work"/files/bin/*
cp "$root/README.md" "$work/files"
local_data=$(winepath -u "$(wine cmd /c 'echo %LOCALAPPDATA%' | tr -d '\r')")
installed=$local_data/Programs/Lullwork
mkdir -p "$local_data/Lullwork"
echo mine >"$local_data/Lullwork/identity.key"

install_version 1.0.0
[[ -f $installed/bin/dropped-later.exe ]] || fail "nothing was installed."
[[ -n $(find "$WINEPREFIX/drive_c/users" -name Lullwork.lnk) ]] || fail "the Start menu has no entry."
# Unlike Windows, Wine looks for link handlers only among those of the whole PC.
wine reg copy 'HKCU\Software\Classes\lullwork' 'HKLM\Software\Classes\lullwork' /s /f >/dev/null
link="lullwork://127.0.0.1:7355/#key=$(printf 'a%.0s' {1..64})"
ARGUMENTS_FILE=$(winepath -w "$work")\\arguments wine start /wait "$link"
[[ $(<"$work/arguments") == "--"$'\n'"$link" ]] || fail "a link does not reach the app whole."

rm "$work/files/bin/dropped-later.exe"
exec 3> >(wine "$installed/bin/lullwork-desktop.exe" echo >"$work/running")
until [[ -s $work/running ]]; do sleep 0.1; done
! install_version 1.1.0 || fail "it went ahead while the app ran."
[[ -f $installed/bin/dropped-later.exe ]] || fail "it removed files while the app ran."
exec 3>&-
wait $!  || true
install_version 1.1.0
[[ ! -e $installed/bin/dropped-later.exe ]] || fail "an upgrade left an old file."
[[ $(registry 'Microsoft\Windows\CurrentVersion\Uninstall\Lullwork') == *1.1.0* ]] || fail "Windows lists another version."

wine "$installed/uninstall.exe" /S
# The uninstaller goes on in the background as a copy of itself.
for _ in {1..100}; do registry 'Microsoft\Windows\CurrentVersion\Uninstall\Lullwork' >/dev/null || break; sleep 0.2; done
[[ ! -e $installed ]] || fail "removing it left $(find "$installed")."
! registry 'Classes\lullwork' >/dev/null || fail "removing it left the link handler."
[[ $(<"$local_data/Lullwork/identity.key") == mine ]] || fail "the identity did not survive."
echo "The installer installs, opens links, waits for a running app, upgrades and removes."
