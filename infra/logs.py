"""JSON log lines that carry the id of the request which caused them."""

import json
import logging
import re
import socket
from contextvars import ContextVar
from datetime import UTC, datetime

from infra.settings import settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class _JsonLines(logging.Formatter):
    def __init__(self, process: str) -> None:
        super().__init__()
        self._process, self._host = process, socket.gethostname()
        # A caller may put a key where it does not belong, such as in a path.
        given = [one.get_secret_value() for one in (settings().api_key, settings().internal_secret) if one]
        own = [re.escape(json.dumps(one)[1:-1]) for one in given if len(one) >= 8]
        self._secrets = re.compile("|".join([r"rc_[\w-]{43}", r"whsec_[\w+/=]{44}", *own]))

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "process": self._process,
            "request_id": request_id.get(),
            "message": record.getMessage(),
            "host": self._host,
            "pid": record.process,
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return self._secrets.sub("[secret]", json.dumps(line))


def start_logging(process: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines(process))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("railcast").setLevel(settings().log_level)


log = logging.getLogger("railcast")
