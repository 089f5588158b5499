import math

from .rates import RATES


def price(zone, kilograms):
    """In cents. Every kilogram begun is charged in full."""
    return RATES[zone] * math.ceil(kilograms)
