"""A filter for text that will steer the agent: skills, their support files, and memory."""

from .allowed import Guard
from .report import GuardFinding, GuardVerdict, Report
from .scan import scan_folder, scan_text

__all__ = ["Guard", "GuardFinding", "GuardVerdict", "Report", "scan_folder", "scan_text"]
