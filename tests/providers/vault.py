"""A keyring backend that keeps its secrets in a file of the scratch HOME, and is locked while HOME/locked exists."""

import json
from pathlib import Path

from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked


class Vault(KeyringBackend):
    priority = 0

    def contents(self):
        if (Path.home() / "locked").exists():
            raise KeyringLocked("it is locked")
        file = Path.home() / "vault.json"
        return json.loads(file.read_text()) if file.exists() else {}

    def get_password(self, service, username):
        return self.contents().get(f"{service} {username}")

    def set_password(self, service, username, password):
        kept = {name: value for name, value in (self.contents() | {f"{service} {username}": password}).items() if value}
        (Path.home() / "vault.json").write_text(json.dumps(kept))

    def delete_password(self, service, username):
        self.set_password(service, username, None)
