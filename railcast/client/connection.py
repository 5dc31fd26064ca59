"""Requests, errors, lists, uploads and jobs: what every call of the client shares."""

import gc
import os
import shutil
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from ipaddress import ip_address
from pathlib import Path
from typing import IO, Any, Generic, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_json, to_jsonable_python

from infra.api.base import Page
from infra.api.jobs import UNFINISHED, Job
from railcast import nearby

T = TypeVar("T", bound=BaseModel)
Upload = str | Path | Sequence[str | Path] | Sequence[Mapping[str, Any]]
"""A file, a folder, several of them, or rows."""
Watcher = Callable[[str, float], None]
"""Told the present step and its progress from 0 to 1."""
_PAGE = 10_000


class RailcastError(Exception):
    def __init__(self, detail: str, status: int | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.status = status
        """None if no answer came."""


class Items(list[T], Generic[T]):
    def __init__(self, item: type[T]) -> None:
        super().__init__()
        self.item = item
        self.about: dict[str, Any] = {}
        """What the list says beside its items, such as the ground truth's `basis` and `notes`."""

    def rows(self) -> list[dict[str, Any]]:
        with _without_collecting():
            return _list_of(self.item).dump_python(self)  # type: ignore[no-any-return]

    def table(self) -> dict[str, list[Any]]:
        """By column, which `pandas.DataFrame` and `polars.DataFrame` take as it is."""
        rows = self.rows()
        return {name: [row[name] for row in rows] for name in self.item.model_fields}


@contextmanager
def _without_collecting() -> Iterator[None]:
    """While a long list is built, the garbage collector would search it again and again."""
    if was_on := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@cache
def _list_of(item: type[BaseModel]) -> TypeAdapter[Any]:
    return TypeAdapter(list[item])  # type: ignore[valid-type]


@cache
def _page_of(item: type[BaseModel]) -> type[Page[Any]]:
    class Listed(Page[item], extra="allow"):  # type: ignore[valid-type]
        pass

    return Listed


def path_of(*parts: object) -> str:
    return "".join(f"/{quote(str(part), safe='')}" for part in parts)


def _find(url: str | None, key: str | None) -> tuple[str, str]:
    url, key = url or os.environ.get("RAILCAST_URL"), key or os.environ.get("RAILCAST_API_KEY")
    here = nearby.running()
    if url:
        # The key of this machine's installation goes to that installation alone.
        here = [one for one in here if one.url == url.rstrip("/").replace("//localhost:", "//127.0.0.1:")]
    elif data := os.environ.get("RAILCAST_DATA"):
        here = [one for one in here if one.data == Path(data).expanduser().resolve()]
    if not url and len(here) != 1:
        several = f"Several run here ({', '.join(one.url for one in here)}); choose one with RAILCAST_URL."
        raise RailcastError(
            several
            if here
            else "Railcast is not running here. Start it with `railcast up`, or set RAILCAST_URL."
        )
    if not (key := key or (here[0].key if here else None)):
        raise RailcastError("Set RAILCAST_API_KEY to your key.")
    return url or here[0].url, key


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Connection:
    def __init__(self, url: str | None, key: str | None, watcher: Watcher | None) -> None:
        self.url, key = _find(url, key)
        self.watcher = watcher
        if not self.url.startswith(("http://", "https://")):
            raise RailcastError(f"The address {self.url!r} must begin with http:// or https://.")
        self._http = httpx.Client(
            base_url=self.url.rstrip("/") + "/v1",
            headers={b"authorization": f"Bearer {key.strip()}".encode()},
            timeout=httpx.Timeout(630, connect=10),
            # A proxy would receive the key, and cannot reach this machine's loopback anyway.
            trust_env=not _is_loopback(httpx.URL(self.url).host),
            # Loading the certificates takes longer than most commands do, and plain HTTP has no use for them.
            verify=self.url.startswith("https://"),
        )

    def close(self) -> None:
        self._http.close()

    @contextmanager
    def _answer(
        self, method: str, path: str, query: Mapping[str, Any], **request: Any
    ) -> Iterator[httpx.Response]:
        given = to_jsonable_python({name: value for name, value in query.items() if value is not None})
        try:
            with self._http.stream(method, path, params=given or None, **request) as response:
                if not response.is_success:
                    response.read()
                    problem = "problem+json" in response.headers.get("content-type", "")
                    raise RailcastError(
                        response.json()["detail"]
                        if problem
                        else f"{self.url} answered {response.status_code}.",
                        response.status_code,
                    )
                yield response
        except httpx.TransportError as error:
            raise RailcastError(
                f"Railcast at {self.url} does not answer ({error or type(error).__name__})."
            ) from error

    def send(self, method: str, path: str, body: Any = None, /, **query: Any) -> bytes:
        """Any request, by its path under /v1."""
        content = None if body is None else to_json(body)
        with self._answer(
            method, path, query, content=content, headers={"content-type": "application/json"}
        ) as response:
            return response.read()

    def one(self, answer: type[T], method: str, path: str, body: Any = None, /, **query: Any) -> T:
        content = self.send(method, path, body, **query)
        with _without_collecting():
            return answer.model_validate_json(content)

    def items(self, item: type[T], path: str, limit: int | None = None, /, **query: Any) -> Items[T]:
        found, cursor = Items(item), None
        while True:
            page = self.one(
                _page_of(item),
                "GET",
                path,
                **query,
                cursor=cursor,
                limit=min(limit - len(found), _PAGE) if limit else _PAGE,
            )
            found += page.items
            found.about, cursor = page.model_extra or {}, page.next
            if cursor is None or len(found) == limit:
                return found

    def download(self, path: str, target: IO[bytes], form: str = "text/csv", /, **query: Any) -> None:
        """A whole list as one file."""
        with self._answer("GET", path, query, headers={"accept": form}) as response:
            target.writelines(response.iter_bytes())

    def upload(self, path: str, source: Upload, /, **options: Any) -> Job:
        sources = [source] if isinstance(source, str | Path) else list(source)
        if not all(isinstance(one, str | Path) for one in sources) or not sources:
            return self.one(Job, "POST", path, sources, **options)
        with ExitStack() as stack:
            file, name = _as_one_file([Path(str(one)) for one in sources], stack)
            size = os.fstat(file.fileno()).st_size

            def blocks() -> Iterator[bytes]:
                while block := file.read(1 << 20):
                    self._tell("sending", file.tell() / size)
                    yield block

            headers = {"content-length": str(size), "content-type": "application/octet-stream"}
            with self._answer(
                "POST", path, {"filename": name, **options}, content=blocks(), headers=headers
            ) as response:
                return Job.model_validate_json(response.read())

    def _tell(self, step: str, progress: float) -> None:
        if self.watcher:
            self.watcher(step, progress)

    def wait(self, job: Job) -> Job:
        """Until it has succeeded.

        The job outlasts a restart of the server, so waiting does too, for a minute and a half.
        """
        answered = time.monotonic()
        while job.state in UNFINISHED:
            self._tell(job.step or job.state, job.progress)
            try:
                job = self.one(Job, "GET", f"/jobs/{job.id}", wait=0.5 if self.watcher else 30)
                answered = time.monotonic()
            except RailcastError as error:
                if error.status not in (None, 429, 503) or time.monotonic() - answered > 90:
                    raise
                time.sleep(1)
        if job.state != "succeeded":
            raise (
                RailcastError(job.error.detail, job.error.status)
                if job.error
                else RailcastError(f"Job {job.id} was cancelled.", 409)
            )
        return job

    def result(self, answer: type[T], job: Job) -> T:
        return answer.model_validate(self.wait(job).result)


def _as_one_file(paths: list[Path], stack: ExitStack) -> tuple[IO[bytes], str]:
    """Several files go as one zip, so that they are stored together or not at all."""
    try:
        if len(paths) == 1 and paths[0].is_file():
            return stack.enter_context(paths[0].open("rb")), paths[0].name
        files = sorted(
            {
                file.absolute()
                for path in paths
                for file in (path.rglob("*") if path.is_dir() else [path])
                if not file.is_dir()
            }
        )
        if not files:
            raise RailcastError(f"{paths[0]} holds no file.")
        root = Path(os.path.commonpath([file.parent for file in files]))
        packed = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with zipfile.ZipFile(packed, "w") as archive:
            for file in files:
                # Copied as a stream, so that a pipe such as /dev/stdin works too.
                with (
                    file.open("rb") as content,
                    archive.open(str(file.relative_to(root)), "w", force_zip64=True) as member,
                ):
                    shutil.copyfileobj(content, member, 1 << 20)
    except OSError as error:
        raise RailcastError(f"Cannot read {error.filename}: {error.strerror}.") from None
    packed.seek(0)
    return packed, f"{root.name} ({len(files)} files)"
