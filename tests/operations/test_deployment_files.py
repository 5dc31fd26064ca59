"""What can be held true of the deployment files and the settings' page without a container engine."""

import re
from pathlib import Path

import typer
import yaml

from infra.settings import Settings
from railcast.cli import app

ROOT = Path(__file__).parents[2]
SETTINGS = {f"RAILCAST_{name.upper()}" for name in Settings.model_fields} | {"RAILCAST_URL"}
SERVICES = yaml.safe_load((ROOT / "infra/deploy/compose.yaml").read_text())["services"]


def named_in(*patterns):
    return {
        name
        for pattern in patterns
        for file in ROOT.glob(pattern)
        for name in re.findall(r"RAILCAST_[A-Z_]+", file.read_text())
    }


def test_every_setting_is_documented_and_none_is_made_up():
    assert named_in("docs/settings.md") == SETTINGS
    assert named_in("infra/deploy/*", "docs/*.md", "README.md") <= SETTINGS


def test_every_container_has_a_health_check_and_no_secret_a_default():
    for service in SERVICES.values():
        assert service["healthcheck"]["test"]
        for name, value in service["environment"].items():
            if re.search("PASSWORD|SECRET|KEY|AUTH|DATABASE|BROKER", name):
                assert value is None or re.search(r"\$\{\w+:\?", value), name
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["gateway"]


def test_the_containers_commands_are_railcasts():
    commands = typer.main.get_command(app).commands
    lines = [service["command"] for service in SERVICES.values() if "build" in service]
    parsed = [commands[name].make_context(name, arguments).params for name, *arguments in lines]
    assert [one.get("name") or one["lane"] for one in parsed] == [
        "gateway",
        "ingest",
        "gt",
        "model",
        "text",
        "both",
    ]
