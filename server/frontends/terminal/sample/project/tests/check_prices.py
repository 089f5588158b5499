import csv
import unittest

from shipping import RATES, price


class Prices(unittest.TestCase):
    def test_a_kilogram_begun_is_charged_in_full(self):
        self.assertEqual(price("domestic", 1.2), 2 * RATES["domestic"])

    def test_overseas_costs_1480_cents_a_kilogram(self):
        self.assertEqual(price("overseas", 1), 1480)

    def test_rates_match_their_source(self):
        with open("rates.csv", newline="") as file:
            self.assertEqual(RATES, {row["zone"]: int(row["cents_per_kg"]) for row in csv.DictReader(file)})
