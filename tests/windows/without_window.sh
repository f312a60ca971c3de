#!/usr/bin/env bash
# without_window.sh FOLDER [DOCTEST OPTION...]: runs the tests in the folder, and then a short project with the command
# line and the Vulkan trainer. ./run wine starts it in a fresh Wine prefix, with lavapipe as the driver.
set -euo pipefail
# shellcheck source=tests/windows/wine_support.sh
source "$(dirname "${BASH_SOURCE[0]}")/wine_support.sh"
bin=$1

wine "$bin/test_windows.exe" "${@:2}"
(($# == 1)) || exit 0

announce "The Vulkan trainer's self-test"
"$root/tests/support/fail_on_validation.sh" wine "$bin/lullwork-trainer-vulkan.exe" --self-test --device vulkan:0

announce "A project, with a server and a volunteer on Windows"
cp "$bin"/lullwork-trainer{-vulkan,}.exe
create_project windows_lullwork project 10240
serve windows_lullwork project
windows_lullwork donate "$link" --always --device vulkan:0 2>donate.log || fail "the volunteer gave up: $(<donate.log)"
status=$(windows_lullwork status project --json)
[[ $(jq '.state == "finished" and .loss < 4' <<<"$status") == true ]] || fail "the project did not learn: $status"
require_equal_credit windows_lullwork project
[[ -f $home/identity.key ]] || fail "the home is not in the user's own folder."
[[ $(windows_lullwork generate project --prompt 'Zoë 测试' --max-tokens 20) == 'Zoë 测试'* ]] || fail "a prompt changed."

announce "A Parquet file is refused by name"
printf 'PAR1\0\0\0\0\0\0\0\0PAR1' >rows.parquet
[[ $(windows_lullwork check rows.parquet 2>&1 || true) == *'Parquet only on Linux'* ]] || fail "it gave another message."
