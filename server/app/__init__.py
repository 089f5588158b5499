"""Wiring: builds the parts of one workspace, and gives each what it needs. No part holds the `App`."""
