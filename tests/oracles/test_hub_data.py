"""An hf:// address gives the records that the `datasets` library finds in the same repository."""

import hashlib
import json
import os
import subprocess
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import datasets
import huggingface_hub

from tests.support import formats
from tests.support.programs import command

COMMIT = "c" * 40
CARD = """---
configs:
- config_name: first
  data_files: one/*.jsonl
- config_name: second
  default: true
  data_files:
  - split: train
    path: [two/a.jsonl, two/deep/**]
  - split: exam
    path: two/b?.jsonl
- config_name: third
  data_dir: three
---
"""
LAYOUTS = {
    "shards": ["data/train-00000-of-00002.jsonl", "data/train-00001-of-00002.jsonl", "data/odd-00000-of-00001.jsonl"],
    "names": ["my_train_1.jsonl", "training.jsonl", "dev.jsonl", "x.test.jsonl", "contest.jsonl"],
    "folders": ["en/train/a.jsonl", "train/deep/b.jsonl", "val/a.jsonl", "testing/a.jsonl", "other/a.jsonl"],
    "plain": ["a.jsonl", "deep/b.jsonl", ".hidden/c.jsonl", "__cache/d.jsonl", "dataset_info.json"],
    "card": ["one/a.jsonl", "two/a.jsonl", "two/b1.jsonl", "two/b22.jsonl", "two/deep/er/c.jsonl"],
}
LAYOUTS["card"] += ["three/train.jsonl", "three/test.jsonl"]


class Hub(BaseHTTPRequestHandler):
    """Answers the two routes by which the hub's client lists and fetches a data set."""

    def do_GET(self):
        parts = unquote(urlsplit(self.path).path).strip("/").split("/")
        if parts[:2] == ["api", "datasets"]:
            return self.answer(json.dumps(self.listing(self.server.root / parts[3])).encode())
        assert (parts[0], parts[3]) == ("datasets", "resolve"), self.path
        return self.answer((self.server.root / parts[2]).joinpath(*parts[5:]).read_bytes())

    do_HEAD = do_GET

    @staticmethod
    def listing(folder):
        files = [file for file in folder.rglob("*") if file.is_file()]
        siblings = [{"rfilename": str(file.relative_to(folder)), "size": file.stat().st_size} for file in files]
        card = huggingface_hub.metadata_load(folder / "README.md") or {}
        return {"id": f"owl/{folder.name}", "sha": COMMIT, "siblings": siblings, "cardData": card}

    def answer(self, body):
        self.send_response(200)
        tag = hashlib.sha1(b"blob %d\0" % len(body) + body).hexdigest()
        for name, value in (("Content-Length", len(body)), ("X-Repo-Commit", COMMIT), ("ETag", f'"{tag}"')):
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *_):
        pass


class HubData(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        datasets.disable_progress_bars()
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for name, files in LAYOUTS.items():
            for file in files:
                (cls.folder / name / file).parent.mkdir(parents=True, exist_ok=True)
                (cls.folder / name / file).write_text(json.dumps({"text": f"This is {file}."}) + "\n")
            (cls.folder / name / "README.md").write_text(CARD if name == "card" else "A data set.\n")
        server = cls.enterClassContext(ThreadingHTTPServer(("127.0.0.1", 0), Hub))
        server.root, cls.endpoint = cls.folder, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        cls.addClassCleanup(server.shutdown)

    def run_lullwork(self, *arguments):
        homes = {name: str(self.folder / "cache" / name) for name in ("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME")}
        environment = os.environ | homes | {"HF_ENDPOINT": self.endpoint}
        return subprocess.run(command(*arguments), env=environment, capture_output=True, text=True, check=False)

    def ours(self, address):
        done = self.run_lullwork("check", address, "--dump")
        self.assertEqual(done.returncode, 0, done.stderr)
        return sorted(json.loads(line)["text"] for line in done.stdout.splitlines())

    def fetched_by_the_client(self, name):
        """The hub's own client fetches every file from the same server, which shows that its routes are the hub's."""
        api = huggingface_hub.HfApi(self.endpoint, token=False)
        info = api.dataset_info(f"owl/{name}", revision="main", files_metadata=True)
        folder = self.folder / "fetched" / name
        for file in info.siblings:
            api.hf_hub_download(info.id, file.rfilename, repo_type="dataset", revision=info.sha, local_dir=folder)
        return folder

    def test_every_split_of_every_configuration(self):
        compared = 0
        for name in LAYOUTS:
            folder = self.fetched_by_the_client(name)
            for configuration in (None, "first", "second", "third") if name == "card" else (None,):
                splits = datasets.load_dataset(str(folder), configuration, cache_dir=self.folder / "cache" / "datasets")
                for split, records in splits.items():
                    address = f"hf://datasets/owl/{name}?split={split}"
                    address += f"&config={configuration}" if configuration else ""
                    with self.subTest(address):
                        self.assertEqual(self.ours(address), sorted(records["text"]))
                    compared += 1
        self.assertEqual(compared, 16)

    def test_a_project_holds_out_the_test_split_and_names_the_commit(self):
        for split, count in (("train", 300), ("test", 20)):
            (self.folder / "tales").mkdir(exist_ok=True)
            lines = (json.dumps({"text": f"Tale {number} of {split} is short. " * 3}) for number in range(count))
            (self.folder / "tales" / f"{split}.jsonl").write_text("\n".join(lines))
        (self.folder / "tales" / "README.md").write_text("Tales.")
        project, pinned = self.folder / "project", f"hf://datasets/owl/tales@{COMMIT}"
        made = json.loads(self.run_lullwork("init", project, "--data", "hf://datasets/owl/tales", "--json").stdout)
        self.assertEqual(made["data_sets"], [pinned])
        held_out = bytes(formats.project_rows(project, "held_out")[0].astype("u1"))
        self.assertTrue(b"of test" in held_out and b"of train" not in held_out)
        self.run_lullwork("export", project, self.folder / "export")
        self.assertIn(COMMIT, (self.folder / "export" / "README.md").read_text())

    def test_a_wrong_address_names_the_choices(self):
        for address, words in (
            ("hf://datasets/owl/card?config=fourth", "first, second, third"),
            ("hf://datasets/owl/card?split=dev", "exam, train"),
            ("hf://datasets/owl/card/four", "no Parquet, JSON, CSV or text file at four"),
            ("hf://owl/card", "hf://datasets/OWNER/NAME"),
        ):
            self.assertIn(words, self.run_lullwork("check", address).stderr)

    def test_a_revision_and_a_path_mean_what_they_mean_to_the_client(self):
        files = huggingface_hub.HfFileSystem(endpoint=self.endpoint, token=False)
        for revision in ("", "@" + COMMIT, "@refs/convert/parquet", "@refs%2Fpr%2F3"):
            address = f"hf://datasets/owl/card{revision}/two/b22.jsonl"
            self.assertEqual(self.ours(address), [f"This is {files.resolve_path(address).path_in_repo}."])
