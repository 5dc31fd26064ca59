"""How client commands find an installation on the same machine."""

import json
import os
from pathlib import Path
from typing import NamedTuple

KEY_FILE = "admin.key"


class Nearby(NamedTuple):
    url: str
    data: Path

    @property
    def key(self) -> str | None:
        path = self.data / KEY_FILE
        return path.read_text().strip() if path.exists() else None


def _notes() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "railcast"


def announce(url: str, data: Path) -> Path:
    """The note is for this process to remove when it stops."""
    _notes().mkdir(mode=0o700, parents=True, exist_ok=True)
    note = _notes() / f"{os.getpid()}.json"
    note.write_text(json.dumps({"url": url, "data": str(data)}))
    return note


def running() -> list[Nearby]:
    """A note whose process is gone is dropped: its port may be another program's by now."""
    found = []
    for note in sorted(_notes().glob("*.json")):
        try:
            os.kill(int(note.stem), 0)
            content = json.loads(note.read_text())
        except OSError:
            note.unlink(missing_ok=True)
        else:
            found.append(Nearby(content["url"], Path(content["data"])))
    return list(dict.fromkeys(found))
