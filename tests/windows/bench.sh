#!/usr/bin/env bash
# Does the Windows app give way at once, and lose nothing when it is killed? ./run bench windows starts this under Wine.
# slowest_stop calls several of the functions by their names.
# shellcheck disable=SC2329
set -euo pipefail
# shellcheck source=tests/windows/app_support.sh
source "$(dirname "${BASH_SOURCE[0]}")/app_support.sh"
trials=10
missed=0

# slowest_stop WHAT ACTION UNDO: measures the time from the action's start to the trainer's end, and prints the slowest.
slowest_stop() {
  local trial id started elapsed slowest=0 verdict=met
  for ((trial = 0; trial < trials; trial++)); do
    wait_until "the trainer started" runs "$trainer"
    # The trainer is then in the middle of its work, and a different part of it each time.
    sleep "$((2 + trial % 4)).$trial"
    id=$(processes "$trainer")
    [[ -n $id ]] || fail "the trainer ended by itself."
    started=${EPOCHREALTIME/./}
    "$2"
    while [[ -e /proc/$id/exe ]] && ((${EPOCHREALTIME/./} - started < 30000000)); do sleep 0.01; done
    elapsed=$(((${EPOCHREALTIME/./} - started) / 1000))
    slowest=$((elapsed > slowest ? elapsed : slowest))
    "$3"
  done
  ((slowest < 1000)) || verdict=MISSED missed=1
  printf '%-6s %s, the slowest of %d: %d ms, target under 1000\n' "$verdict" "$1" "$trials" "$slowest"
}

press_key() { xdotool key shift; }

open_game() {
  wine "$root/build/windows/bin/fake_program.exe" full-screen >/dev/null &
  game=$!
}

close_game() { kill "$game" && xdotool windowactivate --sync "$window"; }

kill_at_once() { kill -KILL "$app_id"; }

# Each start must have work acknowledged before its kill, or there would be nothing to lose.
restart_and_train() {
  local before
  wait_until "the app ended" has_ended "$app"
  before=$(linux_lullwork status project --json | jq .round)
  start_app --always
  app_id=$(processes "$app")
  wait_until "a round ended" status_is linux_lullwork project ".round > $before"
}

wine "$installer" /S
create_project linux_lullwork project 2048000 --set recipe.steps=2 --set recipe.rows_per_step=4 --set trust.checks=off
serve linux_lullwork project
windows_lullwork settings idle_minutes=0.02 calm_seconds=0 intensity=full &>/dev/null
start_app --start "$link"
press shift
slowest_stop "From a key press to the trainer's end" press_key true
slowest_stop "From the launch of a full-screen program to the trainer's end" open_game close_game

kill_app
restart_and_train
slowest_stop "From a kill of the app to the trainer's end" kill_at_once restart_and_train
linux_lullwork pause project &>/dev/null
wait_until "the trainer ended" has_ended "$trainer"
require_equal_credit linux_lullwork project
exit "$missed"
