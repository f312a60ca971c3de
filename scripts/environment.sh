# shellcheck shell=bash
# Creates the conda-forge environments of installers/ in the user's cache folder.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/lullwork
installers=$(cd "$(dirname "${BASH_SOURCE[0]}")/../installers" && pwd)

# Both can be set to use a mirror. The checksum is kept here, so that whoever serves the file cannot vouch for it.
micromamba_url=${LULLWORK_MICROMAMBA_URL:-https://github.com/mamba-org/micromamba-releases/releases/download/2.3.3-0/micromamba-linux-64}
micromamba_sha256=${LULLWORK_MICROMAMBA_SHA256:-9496f94a8b78c536573c93d946ec9bba74bd9ff79ee55aaa4b546e30db8f511b}

say() { printf '%s\n' "$*" >&2; }

die() {
  say "$*"
  exit 1
}

project_version() { sed -n 's/^set(LULLWORK_VERSION \(.*\))$/\1/p' "$installers/../cmake/version.cmake"; }

sha256_of_input() { sha256sum | cut -d' ' -f1; }

download() {
  if command -v curl >/dev/null; then
    curl --fail --location --retry 3 --progress-bar --output "$2" "$1"
  elif command -v wget >/dev/null; then
    wget --quiet --show-progress --output-document "$2" "$1"
  else
    die "Neither curl nor wget is installed. Install one of them, or micromamba."
  fi
}

# Prints the path of a program that can create environments, fetching micromamba if there is none.
package_manager() {
  local name program=$cache/micromamba-${micromamba_sha256:0:12}/micromamba
  for name in micromamba mamba conda; do
    if type -P "$name"; then return; fi
  done
  if [[ ! -x $program ]]; then
    say "Fetching micromamba from $micromamba_url"
    mkdir -p "$(dirname "$program")" || exit 1
    local partial=$program.$$.partial
    if ! download "$micromamba_url" "$partial"; then
      rm -f "$partial"
      die "Could not fetch micromamba. Check the network, or install micromamba, mamba or conda."
    fi
    if [[ $(sha256_of_input <"$partial") != "$micromamba_sha256" ]]; then
      rm -f "$partial"
      die "The fetched micromamba does not have the checksum $micromamba_sha256, so it was deleted and not run."
    fi
    chmod +x "$partial" && mv "$partial" "$program" || exit 1
  fi
  printf '%s\n' "$program"
}

# ensure_environment NAME [FILE]: prints the folder of the environment that the file describes, by default
# installers/environment-NAME.yml. A changed file gets a new folder.
ensure_environment() {
  local file=${2:-$installers/environment-$1.yml} prefix manager create=(create)
  prefix=$cache/env/$1-$(sha256_of_input <"$file" | cut -c1-12)
  if [[ ! -f $prefix/.complete ]]; then
    [[ $(uname -sm) == "Linux x86_64" ]] || die "./run supports Linux on x86-64, and this is $(uname -sm)."
    manager=$(package_manager) || exit 1
    [[ $manager == */micromamba ]] || create=(env create)
    mkdir -p "$cache/env" || exit 1
    (
      flock 9
      [[ -f $prefix/.complete ]] && exit
      say "Setting up the $1 environment in $prefix. This happens once."
      # What an interrupted set-up left behind cannot be trusted.
      rm -rf "$prefix"
      # The override lets the CUDA flavour be built on a PC with no GPU, or with an older CUDA 13 driver.
      export CONDA_OVERRIDE_CUDA=13.2 CONDA_PKGS_DIRS=$cache/packages CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true
      # Keeps conda's own channels out. "nodefaults" in the file would not do: some versions take it for a channel.
      export CONDA_DEFAULT_CHANNELS=conda-forge
      "$manager" "${create[@]}" --prefix "$prefix" --file "$file" >&2 && touch "$prefix/.complete"
    ) 9>"$cache/env/lock" || die "Could not set up the $1 environment. Run the command again to retry."
  fi
  printf '%s\n' "$prefix"
}

# Prints cuda or cpu, and says why. CUDA 13 needs driver 580 and compute capability 7.5.
detect_flavour() {
  local name driver capability reason="no NVIDIA driver was found"
  while IFS=, read -r driver capability name; do
    capability=${capability//[ .]/}
    [[ $driver =~ ^[0-9]+\. && $capability =~ ^[0-9]+$ ]] || continue
    if ((${driver%%.*} < 580)); then
      reason="the NVIDIA driver is $driver, and CUDA needs 580 or later"
    elif ((capability < 75)); then
      reason="the${name} is older than a GTX 16"
    else
      say "Using the CUDA flavour: found the${name} with driver $driver."
      echo cuda
      return
    fi
  done < <(nvidia-smi --query-gpu=driver_version,compute_cap,name --format=csv,noheader 2>/dev/null)
  say "Using the CPU flavour: $reason."
  echo cpu
}
