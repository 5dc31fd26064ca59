"""Taking an uploaded file into the store, as a raw body or as multipart, without holding it in memory."""

import shutil
from email.message import EmailMessage
from pathlib import Path
from typing import Any

from fastapi import Request
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from infra import store
from infra.errors import Problem
from infra.tables.archives import File

_BINARY = {"type": "string", "format": "binary"}


class Received(BaseModel):
    key: str
    name: str | None

    def file(self) -> File:
        return File(self.name or File.UNNAMED, store.path(self.key))


def upload_body(example: list[dict[str, Any]]) -> dict[str, Any]:
    """For `openapi_extra`: documents the body, and has the gateway apply the limit for uploads."""
    rows = {"type": "array", "items": {"type": "object"}}
    content = {
        "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _BINARY}}},
        "application/json": {"schema": rows, "example": example},
        "application/octet-stream": {"schema": _BINARY},
    }
    return {"x-upload": True, "requestBody": {"required": True, "content": content}}


async def receive(request: Request, filename: str | None) -> list[Received]:
    with store.scratch() as folder:
        if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            files = await _multipart(request, folder)
        else:
            files = [(await _raw(request, folder), _disposed_name(request))]
        if not any(path.stat().st_size for path, _ in files):
            raise Problem("The upload is empty. Send the file as the body, or as multipart.")
        return [
            Received(key=await run_in_threadpool(store.put, path, "incoming"), name=filename or name)
            for path, name in files
        ]


def _disposed_name(request: Request) -> str | None:
    message = EmailMessage()
    message["content-disposition"] = request.headers.get("content-disposition", "")
    return message.get_filename()


async def _raw(request: Request, folder: Path) -> Path:
    path = folder / "body"
    with path.open("wb") as file:
        async for chunk in request.stream():
            file.write(chunk)
    return path


async def _multipart(request: Request, folder: Path) -> list[tuple[Path, str | None]]:
    files: list[tuple[Path, str | None]] = []
    async with request.form() as form:
        for field, part in form.multi_items():
            if not isinstance(part, UploadFile):
                raise Problem(f"The form field {field!r} is not a file. Options go into the query string.")
            path = folder / str(len(files))
            with path.open("wb") as file:
                await run_in_threadpool(shutil.copyfileobj, part.file, file, 1 << 20)
            files.append((path, part.filename))
    return files
