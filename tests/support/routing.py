"""A router of experts, written from docs/methods.md alone."""

import struct
from dataclasses import dataclass, replace

import numpy as np

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass
class Router:
    shortest: int
    longest: int
    buckets: np.ndarray
    vectors: np.ndarray
    mean: np.ndarray
    centres: np.ndarray

    @classmethod
    def read(cls, data: bytes) -> "Router":
        magic, version, shortest, longest, features, width, experts = struct.unpack_from("<4s6I", data)
        assert (magic, version) == (b"LWRT", 1)
        rows = np.frombuffer(data, "<f4", offset=28 + 4 * features).reshape(features + 1 + experts, width)
        buckets = np.frombuffer(data, "<u4", features, 28)
        return cls(shortest, longest, buckets, rows[:features], rows[features], rows[features + 1 :])

    def written(self) -> bytes:
        sizes = (self.shortest, self.longest, *self.vectors.shape, len(self.centres))
        parts = (self.buckets, self.vectors, self.mean, self.centres)
        return struct.pack("<4s6I", b"LWRT", 1, *sizes) + b"".join(part.tobytes() for part in parts)

    def first(self, experts: int) -> "Router":
        return replace(self, centres=self.centres[:experts])

    def cosines(self, ids: np.ndarray) -> np.ndarray:
        """With each centre, after each token: (tokens, experts)."""
        added = np.tile(-self.mean.astype(np.float64), (len(ids), 1))
        hashes = np.zeros(len(ids), np.uint64)
        for length in range(1, min(self.longest, len(ids)) + 1):
            ends = slice(length - 1, None)
            hashes[ends] = (hashes[ends] + ids[: len(ids) - length + 1].astype(np.uint64) + np.uint64(1)) * MULTIPLIER
            if length >= self.shortest:
                buckets = hashes[ends] >> np.uint64(42)
                places = np.minimum(np.searchsorted(self.buckets, buckets), len(self.buckets) - 1)
                added[ends] += self.vectors[places] * (self.buckets[places] == buckets)[:, None]
        sums = added.cumsum(0)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True) @ self.centres.T

    def weights(self, ids: np.ndarray, top_k: int, temperature: float) -> np.ndarray:
        """Of each expert in predicting what follows each token: (tokens, experts)."""
        lengths = np.arange(1, len(ids) + 1)
        routed_at = np.maximum.accumulate(np.where((lengths % 8 == 0) | np.isin(lengths, (1, 2, 4)), lengths, 0))
        cosines = self.cosines(ids)[routed_at - 1]
        weights = np.exp(cosines / temperature) * (cosines >= np.sort(cosines)[:, [-top_k]])
        return weights / weights.sum(1, keepdims=True)
