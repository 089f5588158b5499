"""How long the drills run, and on which seed."""

import os

# Read on import: each test runs with the NIGHTDESK_ variables removed.
LONG = os.environ.get("NIGHTDESK_DRILLS") == "long"
SEED = int(os.environ.get("NIGHTDESK_DRILL_SEED", "1"))


def times(short, long):
    return long if LONG else short
