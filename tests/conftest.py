import sys
from pathlib import Path

import pytest

from gazecast.cli import main


@pytest.fixture(scope="session")
def data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data is not beside the checkout")
    return folder


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `gazecast`, and gives its status, stdout and the lines of stderr."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["gazecast", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return stop.value.code or 0, out, err.splitlines()

    return run
