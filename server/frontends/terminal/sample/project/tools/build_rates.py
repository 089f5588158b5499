"""Writes shipping/rates.py from rates.csv."""

import csv
from pathlib import Path

root = Path(__file__).parent.parent
with (root / "rates.csv").open(newline="") as file:
    rows = [f'    "{row["zone"]}": {row["cents_per_kg"]},\n' for row in csv.DictReader(file)]
(root / "shipping/rates.py").write_text("RATES = {\n" + "".join(rows) + "}\n")
print(f"Wrote {len(rows)} rates.")
