# shellcheck shell=bash
# Gathers the libraries that programs need, and their licences, for the packages. For `libraries_for`, the caller
# defines `needed_by FILE`, which prints the names of the libraries that a file asks for.

# Compiled into the programs, so that no file of theirs shows.
header_packages=(cli11 cuda-nvml-dev eigen indicators libboost-headers libvulkan-headers nlohmann_json tomlplusplus wayland-protocols)

# libraries_for FOLDER FILE...: prints each library in the folder that the files need, directly or not.
libraries_for() {
  local folder=$1 queue=("${@:2}") at name
  local -A seen=()
  for ((at = 0; at < ${#queue[@]}; at++)); do
    while read -r name; do
      [[ -z ${seen[$name]:-} && -f $folder/$name ]] || continue
      seen[$name]=1
      queue+=("$folder/$name")
      printf '%s\n' "$folder/$name"
    done < <(needed_by "${queue[at]}")
  done
}

# record_field FILE KEY: a text at the top of one of conda's JSON files.
record_field() { sed -n -E "s/^ {1,4}\"$2\": \"(.*)\",?\r?\$/\1/p" "$1" | head -n 1; }

# records_of ENVIRONMENT: prints the record of each package that is compiled in, or owns a file on standard input.
records_of() {
  local records=("$1"/conda-meta/*.json)
  xargs -r -d '\n' realpath --relative-to="$1" | sed 's/.*/"&"/' | grep -l -i -F --file=- "${records[@]}"
  compiled_in_records "$1"
}

compiled_in_records() {
  local name
  for name in "${header_packages[@]}"; do compgen -G "$1/conda-meta/$name-[0-9]*.json" || true; done
}

# Prints the notices of the packages whose records are on standard input.
notices() {
  local record about text
  local -A seen=() printed=()
  echo "Lullwork comes with the following software of others. The shared libraries are separate files, which you may"
  echo "replace. Unless an entry names its source archive, conda-forge has built it from the source at the address given."
  while read -r record; do
    [[ -z ${seen[${record##*/}]:-} ]] || continue
    seen[${record##*/}]=1
    about=$(record_field "$record" extracted_package_dir | sed 's|\\\\|/|g')/info
    [[ -d $about ]] || { echo "The licences of ${record##*/} are gone from the cache. Delete its environment." >&2 && return 1; }
    printf '\n======== %s %s\nLicence: %s\n%s\n' "$(record_field "$record" name)" "$(record_field "$record" version)" \
      "$(record_field "$record" license)" "$(record_field "$about/about.json" home)"
    while read -r text; do
      local hash
      hash=$(sha256sum <"$text")
      if [[ -n ${printed[$hash]:-} ]]; then printf '\nAs for %s above.\n' "${printed[$hash]}"; else echo && cat "$text"; fi
      : "${printed[$hash]:=$(record_field "$record" name)}"
    done < <(find "$about" -type f \( -path '*/licenses/*' -o -name 'LICENSE*' \) ! -iname '*.docx' ! -iname '*.rtf' | sort)
  done
}
