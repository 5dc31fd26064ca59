"""Every setting of an installation, read from `RAILCAST_*` variables."""

from functools import cache
from ipaddress import IPv4Network, IPv6Network
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

Service = Literal["ingest", "gt", "model", "text"]
SERVICES: tuple[Service, ...] = get_args(Service)
MEGABYTE = 1_000_000


def _split(listed: object) -> object:
    return [one.strip() for one in listed.split(",")] if isinstance(listed, str) else listed


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="RAILCAST_", env_ignore_empty=True)

    data: Path = Field(default_factory=lambda: Path.home() / ".railcast")
    host: str = "127.0.0.1"
    port: int = Field(8740, ge=0, le=65535)
    api_key: SecretStr | None = None
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    internal_secret: SecretStr | None = None
    ingest_url: str | None = None
    gt_url: str | None = None
    model_url: str | None = None
    text_url: str | None = None

    job_lease_seconds: PositiveFloat = 20
    job_attempts: PositiveInt = 5
    table_memory_mb: PositiveInt = 1000

    webhook_networks: Annotated[list[IPv4Network | IPv6Network], NoDecode, BeforeValidator(_split)] = []

    max_upload_mb: PositiveInt = 4000
    max_unpacked_mb: PositiveInt = 8000
    max_request_mb: PositiveInt = 16

    def service_url(self, service: Service) -> str:
        url: str | None = getattr(self, f"{service}_url")
        if url is None:
            raise RuntimeError(f"Set RAILCAST_{service.upper()}_URL to the address of the {service} service.")
        return url

    def secret(self) -> str:
        if self.internal_secret is None:
            raise RuntimeError("Set RAILCAST_INTERNAL_SECRET to one long random value for all services.")
        return self.internal_secret.get_secret_value()

    def folder(self, name: str) -> Path:
        path = self.data / name
        path.mkdir(parents=True, exist_ok=True)
        return path


@cache
def settings() -> Settings:
    return Settings()
