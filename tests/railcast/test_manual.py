"""The README's and the first run's commands as written, with the wheel installed outside the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.product import until
from tests.servers import free_port

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """The options that run a command as a new user."""
    home, uv = tmp_path_factory.mktemp("home"), [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--seed", "--python", sys.executable, home / "venv"], check=True)
    # uv has the dependencies there a minute sooner. pandas is the reader's own, for the page's Python.
    wanted = ["--requirement", "pyproject.toml", "pandas", "--constraint", "requirements.lock"]
    subprocess.run([*uv, "pip", "install", "--python", home / "venv", *wanted], check=True, cwd=ROOT)
    subprocess.run([home / "venv/bin/pip", "install", "."], check=True, cwd=ROOT)
    environment = {
        name: value for name, value in os.environ.items() if not re.match("RAILCAST|XDG|PYTHON", name)
    }
    environment |= {
        "HOME": str(home),
        "PATH": f"{home}/venv/bin:{os.environ['PATH']}",
        "NO_PROXY": "127.0.0.1",
    }
    return {"env": environment | {"RAILCAST_PORT": str(free_port())}, "cwd": home, "text": True}


def script_of(page, port):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    lines = "\n".join(f"python - <<'END'\n{code}END" if kind == "python" else code for kind, code in blocks)
    # `.ci/run` runs the `make` lines, and this file's setup the other two.
    return re.sub(r"(?m)^(make|pip|railcast up) .*", "", lines).replace("8740", port)


def test_the_demo_runs_the_main_job_and_keeps_out_of_the_users_data(shell):
    elsewhere = shell | {
        "env": shell["env"] | {"RAILCAST_DATA": "mine", "RAILCAST_URL": "http://127.0.0.1:1"}
    }
    done = subprocess.run(["railcast", "demo", "--exit"], capture_output=True, **elsewhere)
    assert (done.returncode, done.stderr) == (0, "")
    for expected in ("is simulated", "riskiest trains", "185-0", "usually", "switch", "not validated"):
        assert expected in done.stdout
    assert not (shell["cwd"] / "mine").exists()


def test_every_command_works_as_written(shell):
    log = shell["cwd"] / "log"
    with (
        log.open("w") as file,
        subprocess.Popen(["railcast", "up"], stdout=file, stderr=file, **shell) as server,
    ):
        try:
            until(lambda: "is ready at" in log.read_text(), 120)
            for page in ("README.md", "docs/first-run.md"):
                script = script_of(page, shell["env"]["RAILCAST_PORT"])
                done = subprocess.run(["bash", "-exc", script], capture_output=True, **shell)
                assert done.returncode == 0, done.stderr[-2000:]
                assert re.search(r"185-0\d\d +2024-.*%", done.stdout)
        finally:
            server.terminate()


def test_every_link_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            file = page.parent / target if target else page
            assert file.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", file.read_text())
                assert anchor in [
                    re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings
                ], (page.name, anchor)
