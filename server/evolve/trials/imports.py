"""A Python project that is installed editable imports the user's checkout. This makes it import a copy."""

import os
import re
from ast import literal_eval
from collections.abc import Iterator, Sequence
from pathlib import Path

_SETUPTOOLS_MAPPING = re.compile(r"^MAPPING\b[^=]*= (\{'.*'\})$", re.M)


def environment(
    top: Path, root: Path, dependencies: Sequence[Path], copy: Path, links: Path
) -> dict[str, str]:
    """The variables that make Python import `copy` for `top`. Fills `links` with renamed packages."""

    def in_copy(path: Path) -> Path:
        return copy / path.relative_to(top)

    venvs = [folder for folder in dependencies if (folder / "pyvenv.cfg").exists()]
    sources = [root / "src", root, *map(Path, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    sources += [Path(line) for text in _installed(venvs, "*.pth") for line in text.splitlines()]
    links.mkdir(exist_ok=True)
    for text in _installed(venvs, "__editable__*finder.py"):
        for mapping in _SETUPTOOLS_MAPPING.findall(text):
            for name, source in literal_eval(mapping).items():
                if (
                    name.isidentifier()
                    and Path(source).is_relative_to(top)
                    and not (links / name).is_symlink()
                ):
                    (links / name).symlink_to(in_copy(Path(source)), target_is_directory=True)
    folders = dict.fromkeys(in_copy(source) for source in sources if source.is_relative_to(top))
    programs = [venv / ("Scripts" if os.name == "nt" else "bin") for venv in venvs]
    return {
        "PYTHONPATH": os.pathsep.join(map(str, [*folders, links])),
        "PATH": os.pathsep.join([*map(str, programs), os.environ.get("PATH", os.defpath)]),
    }


def _installed(venvs: Sequence[Path], pattern: str) -> Iterator[str]:
    for venv in venvs:
        for packages in ("lib/*/site-packages", "Lib/site-packages"):
            for file in venv.glob(f"{packages}/{pattern}"):
                yield file.read_text(encoding="utf-8", errors="replace")
