"""Every setting of an installation, read from `RAILCAST_*` variables."""

import random
from functools import cache
from ipaddress import IPv4Network, IPv6Network
from pathlib import Path
from typing import Annotated, Literal, TypeVar, get_args

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from infra.errors import Problem

Service = Literal["ingest", "gt", "model", "text"]
SERVICES: tuple[Service, ...] = get_args(Service)
MEGABYTE = 1_000_000
T = TypeVar("T")


def _split(listed: object) -> object:
    return [one.strip() for one in listed.split(",")] if isinstance(listed, str) else listed


Listed = Annotated[list[T], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="RAILCAST_", env_ignore_empty=True)

    data: Path = Field(default_factory=lambda: Path.home() / ".railcast")
    host: str = "127.0.0.1"
    port: int = Field(8740, ge=0, le=65535)
    api_key: SecretStr | None = None
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    store_url: str | None = None
    internal_secret: SecretStr | None = None
    ingest_url: Listed[str] = []
    gt_url: Listed[str] = []
    model_url: Listed[str] = []
    text_url: Listed[str] = []

    job_lease_seconds: PositiveFloat = 20
    job_attempts: PositiveInt = 5
    table_memory_mb: PositiveInt = 1000
    cache_mb: PositiveInt = 20_000
    spread_rows: PositiveInt = 1_000_000
    stop_seconds: PositiveInt = 20
    keep_jobs_days: PositiveFloat = 30
    keep_audit_days: PositiveFloat = 400

    webhook_networks: Listed[IPv4Network | IPv6Network] = []

    max_upload_mb: PositiveInt = 4000
    max_unpacked_mb: PositiveInt = 8000
    max_request_mb: PositiveInt = 16
    requests_per_minute: PositiveInt = 600_000

    def copies_of(self, service: Service) -> list[str]:
        """Their addresses, in an order that spreads the callers."""
        if not (urls := getattr(self, f"{service}_url")):
            raise Problem(f"Set RAILCAST_{service.upper()}_URL to the address of the {service} service.")
        return random.sample(urls, len(urls)) if len(urls) > 1 else list(urls)

    def secret(self) -> str:
        if self.internal_secret is None:
            raise Problem("Set RAILCAST_INTERNAL_SECRET to one long random value for all services.")
        return self.internal_secret.get_secret_value()

    def folder(self, name: str) -> Path:
        path = self.data / name
        path.mkdir(parents=True, exist_ok=True)
        return path


@cache
def settings() -> Settings:
    return Settings()
