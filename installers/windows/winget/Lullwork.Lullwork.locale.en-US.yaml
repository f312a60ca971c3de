PackageIdentifier: Lullwork.Lullwork
PackageVersion: "@VERSION@"
PackageLocale: en-US
Publisher: Lullwork
PackageName: Lullwork
PackageUrl: "@PAGE@"
License: Not specified
ShortDescription: Lends your idle GPU to the training of language models.
Moniker: lullwork
ManifestType: defaultLocale
ManifestVersion: 1.6.0
