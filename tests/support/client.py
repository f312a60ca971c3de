"""A client of a project's server, written from docs/protocol.md alone."""

import hashlib
import http.client
import json
import secrets
import ssl
from urllib.parse import SplitResult, urlsplit

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class RefusalError(RuntimeError):
    def __init__(self, request: str, status: int, body: bytes) -> None:
        super().__init__(f"{request}: {status} {body.decode()}")
        self.status, self.body = status, body


class Client:
    def __init__(self, link: str) -> None:
        address = urlsplit(link)
        named = dict(part.split("=") for part in address.fragment.split("/"))
        self.project = named["key"]
        self.current_key = named.get("current", self.project)
        self.secret = named.get("invite", "")
        self.ticket = ""
        self.identity = Ed25519PrivateKey.generate()
        self.public_key = self.identity.public_key().public_bytes_raw().hex()
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        self.connect(address, tls)
        certificate = x509.load_der_x509_certificate(self.connection.sock.getpeercert(binary_form=True))
        key = certificate.public_key()
        if not isinstance(key, Ed25519PublicKey) or key.public_bytes_raw().hex() != self.current_key:
            self.close()
            self.connect(address, ssl.create_default_context())

    def connect(self, address: SplitResult, tls: ssl.SSLContext) -> None:
        self.connection = http.client.HTTPSConnection(address.hostname, address.port, timeout=60, context=tls)
        self.connection.connect()
        # A silent reconnection would skip the check of the key.
        self.connection.auto_open = False

    def close(self) -> None:
        self.connection.close()

    def call(self, method: str, path: str, body: bytes | None = None, headers: dict | None = None) -> bytes:
        self.connection.request(method, path, body, headers or {})
        answer = self.connection.getresponse()
        data = answer.read()
        if answer.status not in (200, 206):
            raise RefusalError(f"{method} {path}", answer.status, data)
        return data

    def open(self, kind: str, envelope: dict) -> dict:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(self.current_key))
        key.verify(bytes.fromhex(envelope["signature"]), f"lullwork/{kind}\n{envelope['payload']}".encode())
        payload = json.loads(envelope["payload"])
        assert (payload["version"], payload["project"]) == (1, self.current_key)
        return payload

    def seal(self, kind: str, fields: dict) -> dict:
        payload = json.dumps({"version": 1, "project": self.project, **fields})
        signature = self.identity.sign(f"lullwork/{kind}\n{payload}".encode())
        return {"payload": payload, "key": self.public_key, "signature": signature.hex()}

    def get(self, kind: str, about: str = "") -> dict:
        return self.open(kind, json.loads(self.call("GET", f"/v1/{kind}{about and '/'}{about}")))

    def stamped(self, envelope: dict) -> bytes:
        nonce = secrets.token_hex(16)
        signature = self.identity.sign(f"lullwork/stamp\n{self.ticket}{nonce}{envelope['signature']}".encode())
        stamp = {"ticket": self.ticket, "nonce": nonce, "signature": signature.hex()} if self.ticket else None
        return json.dumps({**envelope, "stamp": stamp}).encode()

    def post(self, kind: str, fields: dict) -> dict:
        envelope = self.seal(kind, fields)
        try:
            return json.loads(self.call("POST", f"/v1/{kind}", self.stamped(envelope)))
        except RefusalError as refusal:
            if refusal.status != 403 or json.loads(refusal.body)["error"] != "stale_stamp":
                raise
            self.ticket = json.loads(refusal.body)["ticket"]
        return json.loads(self.call("POST", f"/v1/{kind}", self.stamped(envelope)))

    def join(self) -> None:
        self.post("join", {"invite": self.secret})

    def introduce(self, name: str, team: str) -> None:
        answer = self.post("profile", {"name": name, "team": team, "revision": 1})
        if not answer["current"]:
            assert self.post("profile", {"name": name, "team": team, "revision": answer["revision"] + 1})["current"]

    def blob(self, name: str, kept: bytes = b"") -> bytes:
        data = kept + self.call("GET", f"/v1/blobs/{name}", headers={"Range": f"bytes={len(kept)}-"})
        assert sha256(data) == name
        return data

    def upload(self, path: str, blob: bytes, first: int, end: int) -> None:
        self.call("PUT", path, blob[first:end], {"Content-Range": f"bytes {first}-{end - 1}/{len(blob)}"})
