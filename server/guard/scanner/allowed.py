"""The scanner, together with the exact contents that a person has allowed in spite of it."""

from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from ...core.files import write_atomically
from .report import GuardFinding, Report
from .scan import read_folder, scan_file, scan_text


class Guard:
    """Scans content, and lowers the findings to cautions in what a person has allowed.

    An allowance is a file named by the content's hash, so writers need no lock and deleting it revokes.
    """

    def __init__(self, home: Path) -> None:
        self.allowances = home / "allowed" / "v1"
        """Its modification time changes whenever something is allowed."""

    def text(self, text: str, path: str = "") -> Report:
        findings = scan_text(text, path=path).findings
        return Report.of(self._honour(findings, text.encode(errors="replace")))

    def file(self, name: str, content: bytes) -> Report:
        return Report.of(self._honour(scan_file(name, content), content))

    def folder(self, path: Path) -> Report:
        return Report.of(
            found
            for name, content in read_folder(path)
            for found in self._honour(scan_file(name, content), content)
        )

    def allow(self, content: bytes, note: str) -> str:
        """Trusts this content, and gives its hash. `note` tells a reader what the hash stands for."""
        self.allowances.mkdir(parents=True, exist_ok=True)
        digest = _digest(content)
        write_atomically(self.allowances / digest, f"{note}\n".encode(errors="replace"))
        return digest

    def allows(self, content: bytes) -> bool:
        return (self.allowances / _digest(content)).is_file()

    def _honour(self, findings: list[GuardFinding], content: bytes | GuardFinding) -> list[GuardFinding]:
        if any(found.refuses for found in findings) and isinstance(content, bytes) and self.allows(content):
            return [replace(f, severity="caution", message=f"{f.message}; you allowed it") for f in findings]
        return findings


def _digest(content: bytes) -> str:
    """A checkout may add a BOM or CRLF to a text, and that changes nothing which was allowed."""
    return sha256(content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")).hexdigest()
