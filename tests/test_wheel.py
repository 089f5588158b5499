import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_all_of_the_source_folder_and_nothing_else(tmp_path):
    source = shutil.copytree(
        ROOT / "server", tmp_path / "server", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    for neighbour in ("tests", "benchmarks", "tools"):
        (tmp_path / neighbour).mkdir()
        (tmp_path / neighbour / "__init__.py").touch()
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
    (wheel,) = (tmp_path / "dist").iterdir()
    with ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}
    files = (path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file())
    assert shipped == {f"nightdesk/{name}" for name in files}
