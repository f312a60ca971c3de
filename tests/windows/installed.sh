#!/usr/bin/env bash
# installed.sh INSTALLER: installs the app and uses it as a gamer does, with Linux at the other end. ./run windows starts
# it in a fresh Wine prefix. LULLWORK_SCREENSHOTS names a folder for a picture of every page in both themes.
set -euo pipefail
# shellcheck source=tests/windows/app_support.sh
source "$(dirname "${BASH_SOURCE[0]}")/app_support.sh"

registry() { wine reg query "HKCU\\$1" "${@:2}" 2>/dev/null | tr -d '\r'; }
uninstall_key='Software\Microsoft\Windows\CurrentVersion\Uninstall\Lullwork'
user_path() { wine reg export 'HKCU\Environment' path.reg /y >/dev/null && iconv -f UTF-16 path.reg | tr -d '\r' | sed -n '/^"Path"/I,/[^\\]$/p'; }
home_facts() { windows_lullwork identity && windows_lullwork history --json; }

check_installing() {
  local program
  (($(stat --format=%s "$installer") <= 80000000)) || fail "the installer takes more than 80 MB."
  # This PATH is longer than an installer's script can hold.
  wine reg add 'HKCU\Environment' /v Path /t REG_EXPAND_SZ /d "$(printf '%%USERPROFILE%%\\tool %d;' {1..100})" /f >/dev/null
  path_before=$(user_path)
  wine "$installer" /S
  [[ -n $(find "$user_folder" -name Lullwork.lnk) ]] || fail "the Start menu has no entry."
  for program in "$bin"/*.exe; do
    [[ $(tr -d '\0' <"$program" | grep -a -o -e PerMonitorV2 -e VS_VERSION_INFO | sort -u | wc -l) == 2 ]] ||
      fail "$program lacks its manifest or its version."
  done
  [[ $(x86_64-w64-mingw32-objdump -p "$bin/lullwork-desktop.exe") == *'(Windows GUI)'* ]] || fail "the app opens a console."
  grep -q 'GNU LESSER GENERAL PUBLIC' "$installed/THIRD-PARTY-NOTICES.txt" || fail "Qt's licence is missing."
  ! grep -q -a -P '\x00' "$installed/THIRD-PARTY-NOTICES.txt" || fail "the notices are not plain text."
}

check_donating() {
  create_project linux_lullwork on-linux 20480 --set 'name=The manual'
  serve linux_lullwork on-linux
  windows_lullwork settings told_of_closing=true &>/dev/null
  start_app --always
  screenshot welcome
  printf '%s' "$link" | xclip -selection clipboard -loops 20 &>/dev/null
  # The focus starts in the name. The invite's field follows it, and the button that joins follows the preview's own.
  press Tab ctrl+v
  sleep 3
  screenshot preview
  press Tab Tab space
  wait_until "the trainer started" runs "$trainer"
  screenshot training
  wait_until "the project finished" status_is linux_lullwork on-linux '.state == "finished"'
  status_is linux_lullwork on-linux '.loss < 4' >/dev/null || fail "the model did not learn."
  wait_until "the trainer ended" has_ended "$trainer"
  require_equal_credit linux_lullwork on-linux
}

look_at_every_page() {
  local theme page
  for theme in dark light; do
    windows_lullwork settings "theme=$theme" &>/dev/null
    # The app looks for changed settings every few seconds.
    sleep 3
    for page in {1..8}; do
      press "ctrl+$page"
      screenshot "$theme-$page"
    done
  done
  runs "$app" || fail "the app crashed: $(<app.log)"
}

# The second launch must hand its link to the running app, which then shows its hidden window.
check_link_handler() {
  # Unlike Windows, Wine looks for link handlers only among those of the whole PC.
  wine reg copy 'HKCU\Software\Classes\lullwork' 'HKLM\Software\Classes\lullwork' /s /f >/dev/null
  press ctrl+w
  wait_until "the window closed" window_is_hidden
  wine start /wait "lullwork${link#https}"
  wait_until "a link opened the window" find_window
  screenshot link
  [[ $(processes "$app" | wc -l) == 1 ]] || fail "a link started a second app."
}

check_hosting() {
  create_project windows_lullwork on-windows 20480
  serve windows_lullwork on-windows
  linux_lullwork donate "$link" --home linux-home --always --device cpu 2>donate.log || fail "the volunteer gave up: $(<donate.log)"
  status_is windows_lullwork on-windows ".state == \"finished\" and .loss < 4 and
    .credited_tokens == $(accepted_tokens linux_lullwork history --home linux-home)" >/dev/null || fail "the project went wrong."
  ! wine "$installer" /S || fail "the installer went ahead under a running server."
  runs 'lullwork[.]exe.*serve' || fail "the installer stopped a server."
  kill "$server"
  wait_until "the server ended" has_ended 'lullwork[.]exe'
  wait_until "the app started again" find_window
}

check_upgrading() {
  local before
  facts=$(home_facts) before=$(processes "$app")
  touch "$bin/dropped-later.dll"
  wine "$installer" /S
  [[ ! -e $bin/dropped-later.dll ]] || fail "an upgrade left an old file."
  wait_until "the app started again" find_window
  [[ $(processes "$app") != "$before" ]] || fail "the old app still runs."
  [[ $(home_facts) == "$facts" ]] || fail "an upgrade changed the identity or the history."
  [[ $(registry Environment /v Path | grep -a -o Lullwork | wc -l) == 1 ]] || fail "the PATH names the commands twice."
}

# The Vulkan trainer stands in for the one that MSVC builds, and the real one is then broken.
check_cuda_installer() {
  install -D "$bin/lullwork-trainer-vulkan.exe" cuda/lullwork-trainer.exe
  cp "$bin"/lib{stdc++-6,gcc_s_seh-1}.dll cuda
  (cd "$root/installers/windows" &&
    makensis -V2 -WX "-DVERSION=$("$root/run" --version)" "-DFILES=$user_folder/cuda" "-DOUT=$user_folder/cuda.exe" -DSIGN=true cuda.nsi)
  echo broken >"$bin/lullwork-trainer.exe"
  ! windows_lullwork generate on-windows --prompt The --device cpu &>/dev/null || fail "a broken trainer went unnoticed."
  wine cuda.exe /S
  windows_lullwork generate on-windows --prompt The --device cpu &>cuda.log || fail "the separate trainer is not used: $(<cuda.log)"
}

is_uninstalled() { ! registry "$uninstall_key"; }

check_uninstalling() {
  wine "$installed/uninstall.exe" /S
  # The uninstaller goes on in the background as a copy of itself.
  wait_until "the app was uninstalled" is_uninstalled
  has_ended "$app" || fail "the app still runs."
  [[ ! -e $installed ]] || fail "uninstalling left $(find "$installed")."
  ! registry 'Software\Classes\lullwork' >/dev/null || fail "uninstalling left the link handler."
  [[ $(user_path) == "$path_before" ]] || fail "the PATH is not as it was."
  # Wine gives its programs no PATH that is as long as the first one.
  wine reg delete 'HKCU\Environment' /v Path /f >/dev/null
  wine "$installer" /S
  [[ $(home_facts) == "$facts" ]] || fail "the identity or the history did not survive."
  [[ $(wine cmd /c lullwork --version | tr -d '\r') == "$("$root/run" --version)" ]] || fail "the command is not on the PATH."
}

for step in check_installing check_donating look_at_every_page check_link_handler check_hosting check_upgrading \
  check_cuda_installer check_uninstalling; do
  announce "${step//_/ }"
  "$step"
done
announce "The installed app works."
