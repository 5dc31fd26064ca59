"""The simulated fleet, as files and as a running demonstration."""

import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from infra.api.fleets import Kind
from railcast.cli.models import PREDICTION_COLUMNS
from railcast.cli.output import fail, given, progress_bar, say, table, warn, working
from railcast.cli.running import stop_on_signals
from railcast.cli.text import make_starter, show_classified
from railcast.client import Railcast

if TYPE_CHECKING:
    from railcast.simulation import SimulatedFleet

app = typer.Typer()
_TEXTS = ["12号道岔反位无表示，转辙机空转", "Balise wird vom Zug nicht gelesen"]


def _simulate(folder: Path, **scenario: Any) -> "SimulatedFleet":
    from railcast import simulation

    with progress_bar("Simulating") as tell:
        try:
            return simulation.simulate(
                simulation.Scenario(**scenario), folder, tell and (lambda share: tell("trains", share))
            )
        except (ValueError, OSError) as error:
            fail(str(error))


@app.command()
def simulate(
    folder: Annotated[Path, typer.Argument(help="New or empty.")],
    seed: int = 0,
    trains: int | None = None,
    days: int | None = None,
    events_per_day: Annotated[int | None, typer.Option(help="Per train.")] = None,
    codes: int | None = None,
    precursors: Annotated[bool, typer.Option(help="Without them, failures come at random.")] = True,
    telemetry: Annotated[int, typer.Option(min=0, help="Minutes between readings; 0 for none.")] = 30,
    single_log: Annotated[
        bool, typer.Option("--single-log", help="One log file, not one per download.")
    ] = False,
) -> None:
    """Write a simulated fleet's files, and its hidden truth apart."""
    sizes = given(trains=trains, days=days, events_per_day=events_per_day, codes=codes)
    fleet = _simulate(
        folder, seed=seed, precursors=precursors, telemetry=telemetry or None, single_log=single_log, **sizes
    )
    say(
        f"Wrote {fleet.event_count:,} simulated events, {fleet.reading_count:,} readings, "
        f"{fleet.report_count:,} reports "
        f"and {fleet.order_count:,} orders to {folder}. Its times are in {fleet.timezone}."
    )


@app.command()
def demo(
    then_exit: Annotated[
        bool, typer.Option("--exit", help="Stop at the end, instead of serving on.")
    ] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="A free one unless given.")] = 0,
) -> None:
    """Run the main job on a simulated fleet, in a temporary installation of its own."""
    from railcast.launcher.installation import Installation

    stop_on_signals()
    # No setting of the user's may lead the demo to their database, broker or files.
    environment = {
        name: value for name, value in os.environ.items() if not name.upper().startswith("RAILCAST_")
    }
    with tempfile.TemporaryDirectory(prefix="railcast-demo-") as folder:
        say("All data in this demo is simulated, so its figures say nothing of a real fleet.")
        files = _simulate(Path(folder) / "fleet")
        with Installation(
            Path(folder) / "data", "127.0.0.1", port, environment | {"RAILCAST_LOG_LEVEL": "WARNING"}
        ) as installation:
            installation.start()
            _main_job(Railcast(installation.url, installation.key), files)
            if not then_exit:
                say("\nThe simulated fleet is served until Ctrl-C, and then deleted. In another terminal:")
                say(f"  export RAILCAST_URL={installation.url} RAILCAST_API_KEY={installation.key}")
                say("  railcast predictions demo")
                say(f"The dashboard, signed in:\n  {installation.url}/#key={installation.key}")
                with suppress(KeyboardInterrupt):
                    installation.supervise(warn)


def _main_job(client: Railcast, files: "SimulatedFleet") -> None:
    fleet = client.fleet("demo")
    fleet.put(timezone=files.timezone)
    sources: dict[Kind, list[Path]] = {
        "trains": [files.trains],
        "codes": [files.codes],
        "logs": list(files.logs),
        "telemetry": list(filter(None, [files.telemetry])),
        "reports": [files.reports],
        "workshop-orders": [files.workshop_orders],
    }
    for kind, paths in sources.items():
        with working(f"Uploading {kind}", client):
            result = fleet.upload(kind, paths)
        say(
            f"{kind}: {result.stored:,} stored, {result.duplicates:,} duplicates, {result.rejected:,} "
            "rejected"
        )
    for name, definition in json.loads(files.failure_types.read_text()).items():
        fleet.put_failure_type(name, **definition)
        summary = fleet.summary(name)
        with working(f"Training {name}", client):
            model = fleet.train(name)
        say(
            f"\n{name}: {summary.failures} failures and {summary.unnecessary_layovers} unnecessary "
            f"layovers. {model.message}"
        )
        with working(f"Mining {name}", client):
            say(f"Chronicles: {fleet.chronicles(name).mine().message}")
            say(f"Layover advice: {fleet.train(name, task='layover').message}")
    with working("Watching the air tank", client):
        moving = {"when": [{"variable": "speed_kmh", "min": 1}], "settling": "PT0S"}
        fleet.monitor("air-tank").put(["tank_pressure"], gate=moving)
        fleet.settle()
    say("\nThe riskiest trains of the simulated fleet, for the next 7 days:")
    table(fleet.predictions(limit=6), PREDICTION_COLUMNS)
    with working("Training the text classifier", client):
        make_starter(client, "signalling")
    say("\nFault texts, by the starter classifier for signalling equipment:")
    show_classified(_TEXTS, client.classifier("signalling").classify(_TEXTS))
