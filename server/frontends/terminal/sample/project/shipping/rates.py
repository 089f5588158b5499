RATES = {
    "domestic": 450,
    "europe": 890,
}
