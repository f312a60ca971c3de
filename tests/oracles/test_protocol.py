"""A stranger's client, written from docs/protocol.md in another language, can finish a project."""

import tempfile
import unittest
from contextlib import closing
from pathlib import Path

import numpy as np
from safetensors.torch import load

from tests.support import formats, reference
from tests.support.client import Client, sha256
from tests.support.programs import lullwork, serving, shared_data


class IndependentClient(unittest.TestCase):
    def setUp(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        corpus = shared_data("corpora/tinyshakespeare.txt")
        lullwork("init", folder / "project", "--data", corpus, "--tokens", 20_480, "--volunteers", 1)
        lullwork("export", folder / "project", folder / "export")
        self.model = reference.load_export(folder / "export")
        self.client = self.enterContext(closing(Client(self.enterContext(serving(folder / "project")))))

    def train(self, job, snapshot):
        self.model.load_state_dict(load(snapshot))
        ids, scored = [], []
        for rows in job["rows"]:
            for gathered, whole in zip((ids, scored), formats.read_shard(self.client.blob(rows["shard"])), strict=True):
                gathered.append(whole[rows["first"] : rows["first"] + rows["count"]])
        delta, loss = reference.train_unit(self.model, job, np.concatenate(ids), np.concatenate(scored))
        return formats.write_delta(delta), loss

    def deliver(self, unit, delta, loss):
        result = {"unit": unit["id"], "blobs": {"delta": {"hash": sha256(delta), "bytes": len(delta)}}}
        result["scores"] = {"loss": loss}
        for end in (1000, len(delta)):
            wanted = self.client.post("result", result)
            self.client.upload(wanted["uploads"]["delta"], delta, wanted["received"]["delta"], end)
        receipt = self.client.open("receipt", self.client.post("result", result)["receipt"])
        self.assertEqual(receipt["result"], sha256(self.client.seal("result", result)["payload"].encode()))
        self.assertEqual((receipt["credit"], receipt["tokens"]), ("pending", unit["tokens"]))

    def test_it_follows_the_chain_earns_credit_and_improves_the_model(self):
        snapshot = self.client.blob(self.client.get("manifest")["lines"][0]["head"]["hash"])
        self.assertEqual(self.client.blob(sha256(snapshot), kept=snapshot[:999]), snapshot)
        self.client.introduce("first thought", "")
        self.client.introduce("Zoë 测试", "Snakes")
        for _ in range(20):
            answer = self.client.post("lease", {"device": "cpu", "tokens_per_second": 1e4, "wait_seconds": 20})
            manifest = self.client.open("manifest", answer["manifest"])
            for link in manifest["lines"][0]["chain"]:
                if link["from"] == sha256(snapshot):
                    snapshot = formats.apply_update(snapshot, self.client.blob(link["update"]["hash"]))
            self.assertEqual(sha256(snapshot), manifest["lines"][0]["head"]["hash"])
            if manifest["finished"]:
                break
            if not answer["unit"]:
                continue
            unit = self.client.open("unit", answer["unit"])
            self.assertTrue(self.client.post("progress", {"unit": unit["id"], "progress": 1})["held"])
            delta, loss = self.train(unit["job"], snapshot)
            self.deliver(unit, delta, loss)
        status = self.client.get("status")
        self.assertEqual((status["state"], status["round"], status["credited_tokens"]), ("finished", 4, 20_480))
        # The server's trainer has replayed what PyTorch computed here.
        verdicts = self.client.get("verdicts", f"{self.client.public_key}/0")
        self.assertEqual(verdicts["standing"], "trusted")
        self.assertEqual([unit["credit"] for unit in verdicts["units"]], 4 * ["earned"])
        self.assertLess(status["loss"], status["curve"][0]["loss"] - 2)
        self.assertEqual(status["bytes_up"], 4 * len(delta))
        board = self.client.get("leaderboard", self.client.public_key)
        self.assertEqual(board["own"], {"rank": 1, "name": "Zoë 测试", "team": "Snakes", "tokens": 20_480})
        self.assertEqual(board["top_teams"], [board["own_team"]])
