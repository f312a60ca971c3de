# shellcheck shell=bash disable=SC2154
# Fetches libraries' sources from Debian, whose signatures and checksums apt verifies. It needs no root, and
# leaves the system's own package lists alone.

debian_suites=(trixie forky)
debian_keyring=/usr/share/keyrings/debian-archive-keyring.gpg
debian_sources=$cache/debian

# Prints the address of the Debian mirror that this system uses.
debian_mirror() {
  # shellcheck disable=SC2016
  echo "${LULLWORK_DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)}"
}

private_apt() {
  apt-get -qq -o "Dir::Etc::SourceList=$debian_sources/sources.list" -o Dir::Etc::SourceParts=- \
    -o "Dir::State::Lists=$debian_sources/lists" -o "Dir::Cache=$debian_sources" -o APT::Sandbox::User=root "$@" >&2
}

update_source_lists() {
  local mirror suite
  [[ -f $debian_keyring ]] || die "Fetching sources needs apt and Debian's keys: apt install debian-archive-keyring"
  mirror=$(debian_mirror)
  [[ -n $mirror ]] || die "apt knows no Debian mirror. Run apt update, or name one in LULLWORK_DEBIAN_MIRROR."
  mkdir -p "$debian_sources/lists/partial"
  for suite in "${debian_suites[@]}"; do
    echo "deb-src [signed-by=$debian_keyring] $mirror $suite main"
  done >"$debian_sources/sources.list"
  private_apt update --error-on=any
}

# unpack_source PACKAGE/SUITE FOLDER: unpacks the authors' own archive into FOLDER/source, without Debian's patches. The
# archive stays in FOLDER, so that a release can offer the exact source of what it ships.
unpack_source() {
  [[ -n ${source_lists_are_fresh:-} ]] || update_source_lists
  source_lists_are_fresh=true
  mkdir -p "$2/source"
  (cd "$2" && private_apt source --download-only --tar-only "$1" 2>apt.log) || die "Could not fetch the source of $1: $(<"$2/apt.log")"
  rm -f "$2"/*.asc
  tar --extract --strip-components=1 --directory "$2/source" --file "$2"/*.orig.tar.*
}
