# shellcheck shell=bash disable=SC2034
# The scripts that try the installed app share these functions. Their first argument is the installer. They use the
# window as a person does, through the X server's keyboard and clipboard.

# shellcheck source=tests/windows/wine_support.sh
source "$(dirname "${BASH_SOURCE[0]}")/wine_support.sh"
installer=$1
installed=$user_folder/AppData/Local/Programs/Lullwork
bin=$installed/bin
openbox &>/dev/null &

# processes PATTERN prints the ids of this prefix's programs whose command line matches.
processes() {
  local id
  for id in $(pgrep --full "^([A-Z]:|$bin).*$1"); do
    if grep -q -s -z -x -F "WINEPREFIX=$WINEPREFIX" "/proc/$id/environ"; then echo "$id"; fi
  done
}

runs() { [[ -n $(processes "$1") ]]; }
has_ended() { ! runs "$1"; }
app='lullwork-desktop[.]exe'
trainer='lullwork-trainer-vulkan[.]exe.*--background'

find_window() { window=$(xdotool search --onlyvisible --name '^Lullwork$'); }

window_is_hidden() { ! find_window; }

start_app() {
  # The subshell keeps bash from reporting each kill of the app.
  (wine "$bin/lullwork-desktop.exe" --device vulkan:0 "$@" &>>app.log &)
  wait_until "the window opened" find_window
}

kill_app() {
  processes "$app" | xargs kill -KILL
  wait_until "the app ended" has_ended "$app"
}

press() {
  xdotool windowactivate --sync "$window"
  xdotool key --delay 150 "$@"
}

# screenshot NAME: saves one if LULLWORK_SCREENSHOTS names a folder.
screenshot() {
  [[ -n ${LULLWORK_SCREENSHOTS:-} ]] || return 0
  sleep 1
  import -window "$window" "$LULLWORK_SCREENSHOTS/$1.png"
}

# status_is LULLWORK FOLDER CONDITION: the condition is in jq's language.
status_is() { "$1" status "$2" --json | jq --exit-status "$3"; }
