; Both installers share these settings. scripts/windows_package.sh defines VERSION, FILES, OUT and SIGN.
Target amd64-unicode
ManifestDPIAware true
RequestExecutionLevel user
; A solid archive would unpack everything into a temporary file first.
SetCompressor lzma
SetCompressorDictSize 64
OutFile "${OUT}"
!finalize '"${SIGN}" "%1"' = 0

!include LogicLib.nsh
!include MUI2.nsh

!define WINDOWS_KEY "Software\Microsoft\Windows\CurrentVersion"
!define UNINSTALL_KEY "${WINDOWS_KEY}\Uninstall\Lullwork"
!define MUI_ICON "lullwork.ico"
!define MUI_UNICON "lullwork.ico"

BrandingText "Lullwork ${VERSION}"
VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName "Lullwork"
VIAddVersionKey FileDescription "Lullwork's installer"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright "See THIRD-PARTY-NOTICES.txt"
