import json
import subprocess
import sys


def test_client_commands_import_no_numeric_or_server_library():
    listing = "import sys, railcast.cli; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", listing], capture_output=True, text=True, check=True
    ).stdout.split()
    assert {"numpy", "pyarrow", "duckdb", "sklearn", "fastapi", "sqlalchemy", "celery"}.isdisjoint(loaded)


def test_an_upload_prints_json_and_a_failed_one_exits_with_its_cause(product, fleet, file_of):
    good = product.run(
        "upload",
        fleet.name,
        "logs",
        file_of("Wagen,code,start\n007,A,2024-01-01\n"),
        "--column",
        "train:Wagen",
        "--json",
    )
    assert (good.returncode, json.loads(good.stdout)["stored"]) == (0, 1)
    bad = product.run("upload", fleet.name, "logs", file_of("Wagen,code,start\n007,A,2024-01-01\n"))
    assert (bad.returncode, bad.stdout) == (1, "")
    assert "--column train:NAME" in bad.stderr
    assert product.run("upload", fleet.name, "logs", "missing.csv").stderr.startswith("Error: Cannot read")
    assert product.run("upload", fleet.name, "lgos", "x.csv").returncode == 2


def test_a_users_text_cannot_steer_the_terminal(product, fleet):
    fleet.upload("reports", [{"train": "1", "time": "2024-01-01", "text": "[bold]LZB[/x] \x1b[2J"}])
    shown = product.run("records", fleet.name, "reports").stdout
    assert "[bold]LZB[/x]" in shown
    assert "\x1b" not in shown


def test_advice_names_commands_and_warns_of_a_stand_in_train(product, fleet, file_of):
    assert f"`railcast failure-types set {fleet.name} x`" in product.run("train", fleet.name, "x").stderr
    assert "`railcast fleets set none" in product.run("upload", "none", "logs", file_of("a")).stderr
    stored = product.run("upload", fleet.name, "logs", file_of("train,code,start\n0,A,2024-01-01\n"))
    assert "stand-in" in stored.stdout
    assert "--train 0" in product.run("fleets", "set", fleet.name, "--unknown-train", 0).stderr


def test_an_uploads_advice_names_flags_that_mend_it_and_quotes_the_file_as_it_is(product, fleet, file_of):
    upload = "upload", fleet.name, "logs", file_of("train,a set=b,start\n7,A,01/02/2024\n")
    assert "pass --column code:NAME, or --set code:VALUE" in (advice := product.run(*upload).stderr)
    assert "'a set=b'" in advice
    assert "Pass --date-format %d/%m/%Y or" in product.run(*upload, "--column", "code:#2").stderr
    assert product.run(*upload, "--column", "code:#2", "--date-format", "%d/%m/%Y").returncode == 0


def test_a_slip_neither_adds_a_class_nor_replaces_a_classifier(product, fleet, file_of):
    rows = "".join(f"door {at} jams,doors\nair {at} leaks,air\n" for at in range(9))
    main, few = file_of(f"text,label\n{rows}", "a.csv"), file_of("text,kind\nx,doors\ny,air\n", "b.csv")
    product.client.classifier(fleet.name).train(main)
    assert "--new-label" in product.run("classifiers", "correct", fleet.name, "door", "dors").stderr
    assert (
        "so it stays"
        in product.run("classifiers", "train", fleet.name, main, few, "--column", "label:kind").stderr
    )
