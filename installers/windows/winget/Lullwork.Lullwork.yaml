PackageIdentifier: Lullwork.Lullwork
PackageVersion: "@VERSION@"
DefaultLocale: en-US
ManifestType: version
ManifestVersion: 1.6.0
