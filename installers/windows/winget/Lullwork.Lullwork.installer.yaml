PackageIdentifier: Lullwork.Lullwork
PackageVersion: "@VERSION@"
MinimumOSVersion: 10.0.18362.0
InstallerType: nullsoft
Scope: user
UpgradeBehavior: install
ProductCode: Lullwork
Commands:
  - lullwork
Protocols:
  - lullwork
Installers:
  - Architecture: x64
    InstallerUrl: "@URL@"
    InstallerSha256: "@SHA256@"
ManifestType: installer
ManifestVersion: 1.6.0
