# Builds both systems' packages. A tag such as v1.2.3 puts them in a draft release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  LULLWORK_DOWNLOAD_PAGE: ${{ github.server_url }}/${{ github.repository }}/releases/latest
  LULLWORK_VERSION_FILE: ${{ github.server_url }}/${{ github.repository }}/releases/latest/download/version.txt
  # The list is projects.json on the default branch. The repository variable PROJECT_LIST_KEY pins its signer.
  LULLWORK_PROJECT_LIST: ${{ github.server_url }}/${{ github.repository }}/raw/HEAD/projects.json${{ vars.PROJECT_LIST_KEY && format('#key={0}', vars.PROJECT_LIST_KEY) }}

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        flavour: [cpu, cuda, vulkan]
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(./run --version)"
      - name: Make room for CUDA
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - name: Package
        run: ./run package --${{ matrix.flavour }}
      - name: Try the packages in a clean Debian
        run: |
          sudo apt-get update
          sudo apt-get install -y appstream debian-archive-keyring debootstrap desktop-file-utils imagemagick xdotool xvfb
          sudo tests/package/check.sh build/packages/*.deb build/packages/*.tar.xz
      - uses: actions/upload-artifact@v4
        with:
          name: package-linux-${{ matrix.flavour }}
          path: build/packages/lullwork*
          compression-level: 0

  # The installer is built with MinGW and tested under Wine. The sources of its libraries come from Debian's mirror.
  windows:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - name: Install the tools
        run: |
          apt-get update
          apt-get install -y --no-install-recommends bzip2 ca-certificates curl fonts-dejavu-core git imagemagick jq nsis openbox \
            osslsigncode procps wine wine64 xauth xclip xdotool xvfb xz-utils
      - uses: actions/checkout@v4
      - name: Build the installer, and test it under Wine
        env:
          CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
          LULLWORK_CERTIFICATE_PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
          LULLWORK_TIMESTAMP_SERVER: ${{ vars.WINDOWS_TIMESTAMP_SERVER }}
        run: |
          if [[ -n $CERTIFICATE ]]; then
            export LULLWORK_CERTIFICATE=$RUNNER_TEMP/certificate.pfx
            base64 --decode <<<"$CERTIFICATE" >"$LULLWORK_CERTIFICATE"
          fi
          ./run windows
          tar -cf build/packages/lullwork-windows-library-sources.tar -C build/packages/windows/sources .
          tar -cf build/packages/lullwork-winget-manifest.tar -C build/packages/winget .
      - uses: actions/upload-artifact@v4
        with:
          name: package-windows
          path: build/packages/lullwork-*
          compression-level: 0

  # libtorch for Windows can be linked only by MSVC.
  windows-cuda-trainer:
    runs-on: windows-2022
    env:
      CONDA_OVERRIDE_CUDA: "13.2"
    steps:
      - uses: actions/checkout@v4
      - uses: ilammy/msvc-dev-cmd@v1
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-file: installers/environment-msvc.yml
          environment-name: lullwork
          init-shell: powershell
      - name: Build the trainer, and try it on the CPU
        shell: pwsh
        run: |
          $PSNativeCommandUseErrorActionPreference = $true
          cmake --preset msvc
          cmake --build --preset msvc
          build/msvc/bin/lullwork-trainer.exe --self-test
      - uses: actions/upload-artifact@v4
        with:
          name: msvc-trainer
          path: build/msvc/bin/lullwork-trainer.exe

  windows-cuda:
    needs: windows-cuda-trainer
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: msvc-trainer
          path: build/msvc
      - name: Make room for CUDA, and install the tools
        run: |
          sudo rm -rf /usr/local/lib/android /usr/share/dotnet
          sudo apt-get update
          sudo apt-get install -y nsis osslsigncode
      - name: Make the installer
        env:
          CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
          LULLWORK_CERTIFICATE_PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
          LULLWORK_TIMESTAMP_SERVER: ${{ vars.WINDOWS_TIMESTAMP_SERVER }}
        run: |
          if [[ -n $CERTIFICATE ]]; then
            export LULLWORK_CERTIFICATE=$RUNNER_TEMP/certificate.pfx
            base64 --decode <<<"$CERTIFICATE" >"$LULLWORK_CERTIFICATE"
          fi
          ./run windows --cuda-trainer build/msvc/lullwork-trainer.exe
      - uses: actions/upload-artifact@v4
        with:
          name: package-windows-cuda
          path: build/packages/lullwork-cuda-*-setup.exe
          compression-level: 0

  # This job repeats the most basic checks on real Windows. Look at its result before you publish the draft.
  windows-check:
    needs: windows
    runs-on: windows-2022
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: package-windows
          path: build
      - name: Install it, train a project and open the window
        shell: pwsh
        run: |
          $PSNativeCommandUseErrorActionPreference = $true
          Start-Process -Wait (Get-Item build/*-setup.exe).FullName /S
          $env:Path = [Environment]::GetEnvironmentVariable("Path", "User")
          lullwork init "build/Zoë 测试" --data docs --model nano --tokens 20000
          lullwork rehearse "build/Zoë 测试" --device cpu
          $app = Start-Process -PassThru lullwork-desktop
          Start-Sleep 10
          if ((Get-Process -Id $app.Id).MainWindowTitle -ne "Lullwork") { throw "No window opened." }

  # A failed job for Windows leaves its files out of the draft, and stops nothing else.
  release:
    if: ${{ !cancelled() && github.ref_type == 'tag' && needs.linux.result == 'success' }}
    needs: [linux, windows, windows-check, windows-cuda]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: package-*
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum lullwork* >SHA256SUMS
          echo "${GITHUB_REF_NAME#v}" >version.txt
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes lullwork* SHA256SUMS \
            version.txt
