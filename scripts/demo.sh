# shellcheck shell=bash disable=SC2154
# ./run demo: a whole project on this PC, from text to a model that writes. Sourced by ./run.

demo() {
  local lullwork=$root/build/bin/lullwork project=$root/build/demo data=("$@") name="Demo" prompt="The " show=() path
  # Before the build, which takes minutes the first time.
  for path in "$@"; do [[ -e $path ]] || die "There is no file or folder $path."; done
  if [[ -n ${DISPLAY:-}${WAYLAND_DISPLAY:-} ]]; then
    show=(--window)
    build_programs
  else
    build_programs lullwork lullwork-trainer lullwork-trainer-vulkan
  fi

  local staging=$project.new
  rm -rf "$staging" "$staging.data"
  if ((${#data[@]} == 0)); then
    # The manual's folder also holds pictures and schemas.
    mkdir "$staging.data"
    (cd "$toolchain"/share/cmake-*/Help && find . -name '*.rst' -exec cp --parents -t "$staging.data" {} +)
    data=("$staging.data")
    name="Demo: the CMake manual"
  fi
  "$lullwork" init "$staging" --data "${data[@]}" --model nano --volunteers 4 --set "name=$name" >/dev/null
  # The last demo's model stays until the new text has proved usable.
  rm -rf "$project" "$staging.data"
  mv "$staging" "$project"

  "$lullwork" rehearse "$project" "${show[@]}"
  printf '\nWhat the model writes:\n\n'
  "$lullwork" generate "$project" --prompt "$prompt" --max-tokens 400 --temperature 0.7
  printf '\nThe project is in %s until the next demo.\n' "$project"
}
