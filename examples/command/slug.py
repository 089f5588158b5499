import sys

print(sys.stdin.read().strip().lower().replace(" ", "-"))
