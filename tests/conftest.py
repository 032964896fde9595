import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from geartwin.cli import main

os.environ.setdefault("MPLBACKEND", "agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of measured data."""
    folder = Path(os.environ.get("GEARTWIN_DATA", "no-such-folder"))
    if not folder.is_dir():
        pytest.skip("GEARTWIN_DATA does not name the folder of measured data")
    return folder.resolve()


@pytest.fixture(scope="session")
def run():
    """Runs a command and checks its exit code. Gives the parsed output with --json, else click's result."""

    def invoke(*arguments, code=0):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads(result.stdout) if "--json" in arguments and code == 0 else result

    return invoke
