import os
import subprocess
import sys
from pathlib import Path

NIGHTDESK = str(Path(sys.executable).with_name("nightdesk"))


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def nightdesk(folder, *arguments, env=None, status=0, stdin=""):
    """Run the installed command, and check its exit status."""
    done = subprocess.run(
        [NIGHTDESK, *map(str, arguments)],
        cwd=folder,
        env=os.environ | (env or {}),
        input=stdin,
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done
