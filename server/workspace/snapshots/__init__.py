"""Checkpoints: what each edit and command changed, kept so that it can be shown and taken back.

`scanner` finds what changed, `objects` keeps the bytes, and `journal` says whose change it was. `plan` works
out how to take changes back, and `restore` does it. `checkpoints` is the way in.
"""
