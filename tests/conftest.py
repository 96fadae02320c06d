import os
from pathlib import Path

import numpy as np
import pytest
from gnuradio import naelgr
from gnuradio.naelgr.cli.main import main
from hypothesis import settings
from signals import json_lines

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=15)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(2024)


@pytest.fixture(scope="session")
def recognizer():
    return naelgr.Recognizer()


@pytest.fixture(scope="session")
def recordings():
    folder = os.environ.get("NAELGR_RECORDINGS")
    if not folder:
        pytest.skip("NAELGR_RECORDINGS does not name a folder of third-party recordings")
    return Path(folder)


@pytest.fixture
def command(capsys):
    """Run `naelgr`, and return its status, output and errors."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def analyze(command):
    def run(*arguments):
        status, output, errors = command("analyze", "--json", *arguments)
        assert status == 0, errors
        return json_lines(output)

    return run
