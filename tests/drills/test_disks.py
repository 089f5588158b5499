import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.drills.scale import LONG, SEED, times

UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"]


@pytest.mark.timeout(times(600, 3600))
def test_a_full_disk_and_a_read_only_home(tmp_path):
    """The drills in disks.py mount file systems, so they run in a mount namespace of their own."""
    if (
        not shutil.which("unshare")
        or subprocess.run([*UNSHARE, "mount", "-t", "tmpfs", "-", tmp_path]).returncode
    ):
        pytest.skip("This system gives no private mount namespace.")
    drills = Path(__file__).with_name("disks.py")
    env = os.environ | {"NIGHTDESK_DRILLS": "long" if LONG else "", "NIGHTDESK_DRILL_SEED": str(SEED)}
    options = ["-qs", "--timeout=0", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'inner'}"]
    assert (
        subprocess.run([*UNSHARE, sys.executable, "-m", "pytest", *options, drills], env=env).returncode == 0
    )
