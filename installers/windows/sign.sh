#!/usr/bin/env bash
# sign.sh FILE...: signs Windows programs with the PKCS #12 file that LULLWORK_CERTIFICATE names. Without that variable
# it does nothing.
set -euo pipefail
[[ -n ${LULLWORK_CERTIFICATE:-} ]] || exit 0

# A timestamp keeps a signature valid after its certificate has expired.
timestamp=()
[[ -z ${LULLWORK_TIMESTAMP_SERVER:-} ]] || timestamp=(-ts "$LULLWORK_TIMESTAMP_SERVER")
# A password on the command line would show in the list of processes.
password=$(mktemp)
trap 'rm -f "$password"' EXIT
printf '%s' "${LULLWORK_CERTIFICATE_PASSWORD:-}" >"$password"
for file in "$@"; do
  osslsigncode sign -pkcs12 "$LULLWORK_CERTIFICATE" -readpass "$password" -h sha256 -n Lullwork "${timestamp[@]}" \
    -in "$file" -out "$file.signed" >&2
  mv "$file.signed" "$file"
done
