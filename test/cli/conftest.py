import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def run():
    def command(*arguments, status=0):
        line = [sys.executable, "-m", "geo_perception.cli", *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, text=True, timeout=1200)
        assert done.returncode == status, done.stderr
        if status:
            assert done.stderr.startswith("error: ")
            assert done.stderr.count("\n") == 1
        return done.stderr if status else done.stdout

    return command
