# shellcheck shell=bash disable=SC2034,SC2154
# The scripts that run under Wine share these functions. They work in the Windows user's own folder, and set $bin to the
# folder of the Windows programs.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
user_folder=$WINEPREFIX/drive_c/users/$USER
home=$user_folder/AppData/Local/Lullwork
cd "$user_folder" || exit 1
# Wine ends the Windows programs with its prefix, and this ends the Linux programs that were started here.
trap 'jobs -p | xargs -r kill 2>/dev/null || true' EXIT

announce() { printf '%4d s  %s\n' "$SECONDS" "$*"; }
fail() { echo "FAILED: $*" >&2 && exit 1; }

windows_lullwork() { wine "$bin/lullwork.exe" "$@"; }
linux_lullwork() { "$root/build/bin/lullwork" "$@"; }

# wait_until WHAT COMMAND...: fails if the command has not succeeded within five minutes.
wait_until() {
  local deadline=$((SECONDS + 300))
  until "${@:2}" &>/dev/null; do
    ((SECONDS < deadline)) || fail "it took too long until $1."
    sleep 0.1
  done
}

# create_project LULLWORK FOLDER TOKENS [OPTION...]: makes a project for one volunteer, with the manual as its text.
create_project() {
  cat "$root"/docs/*.md >manual.txt
  "$1" init "$2" --data manual.txt --model nano --tokens "$3" --volunteers 1 "${@:4}" &>init.log || fail "init: $(<init.log)"
}

# serve LULLWORK FOLDER: starts the project's server, and sets $link.
serve() {
  local program=(wine "$bin/lullwork.exe")
  [[ $1 == windows_lullwork ]] || program=("$root/build/bin/lullwork")
  "${program[@]}" serve "$2" --listen 127.0.0.1:0 --device cpu >"$2.link" 2>"$2.log" &
  server=$!
  wait_until "the server printed its link" test -s "$2.link"
  link=$(<"$2.link")
}

accepted_tokens() { "$@" --json | jq '[.[] | select(.outcome == "accepted") | .tokens] | add // 0'; }

# require_equal_credit LULLWORK FOLDER: compares that server's credit with the Windows volunteer's history. The volunteer
# learns of its last unit's audit only at its next request.
require_equal_credit() {
  local credited earned
  for _ in {1..30}; do
    credited=$("$1" status "$2" --json | jq .credited_tokens)
    earned=$(accepted_tokens windows_lullwork history)
    ((credited == 0 || credited != earned)) || break
    sleep 1
  done
  ((credited > 0 && credited == earned)) || fail "the server credits $credited tokens, but the history is: $(windows_lullwork history)"
  announce "The server and the history agree on $credited tokens."
}
