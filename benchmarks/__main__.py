"""Measures Nightdesk, and other agents beside it, and writes docs/performance.md and benchmarks/results.md.

Name sections to run only those. Their figures join the earlier ones in the work folder's results.json.
"""

import argparse
import gc
import json
import os
import subprocess
import sys
import tempfile
import time
from datetime import date
from multiprocessing.pool import ThreadPool
from pathlib import Path

from .harness.hermes import hermes_version
from .harness.machine import describe_machine
from .harness.network import without_network
from .harness.options import Options
from .harness.rivals import versions
from .report import write_pages
from .sections import SECTIONS

PROJECT = Path(__file__).parent.parent
_FOLDERS = ("rivals", "baseline", "hermes", "data")


def main():
    arguments = _arguments()
    work = arguments.work / "quick" if arguments.quick else arguments.work
    work.mkdir(parents=True, exist_ok=True)
    options = Options(
        work, arguments.hermes, arguments.data, arguments.quick, arguments.rivals, arguments.baseline
    )
    if arguments.into:
        gc.set_threshold(200_000)  # a collection here would count against the agent being timed
        arguments.into.write_text(json.dumps(SECTIONS[arguments.sections[0]].measure(options)))
        return

    file, failed = work / "results.json", []
    names = [] if arguments.page_only else arguments.sections or SECTIONS
    for name, result in _results(
        [name for name in names if _has_data(name, options)], options, arguments.work
    ):
        if not result or result["figures"].get("failures"):
            failed.append(name)
        file.write_text(json.dumps(_kept(file) | {name: result}, indent=1))
    for page in write_pages(_kept(file), work if options.quick else PROJECT):
        print(f"Wrote {page} from {file}")
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


def _kept(file):
    return json.loads(file.read_bytes()) if file.exists() else {}


def _has_data(name, options):
    part = SECTIONS[name].data
    if not part or (options.data and (options.data / part).is_dir()):
        return True
    print(f"{name}: skipped, since it needs --data with {part}/ in it")
    return False


def _results(names, options, work):
    for timed, at_once in ((True, 1), (False, 2)):
        with ThreadPool(at_once) as pool:
            chosen = [name for name in names if SECTIONS[name].timed == timed]
            yield from pool.imap_unordered(lambda name: (name, _run(name, options, work)), chosen)


def _run(name, options, work):
    """In a process of its own, so that one section's failure or memory does not reach the next."""
    print(name, flush=True)
    began, load = time.monotonic(), os.getloadavg()[0]
    with options.scratch() as scratch:
        command = [sys.executable, "-m", "benchmarks", name, f"--work={work}", f"--into={scratch}/figures"]
        command += ["--quick"] * options.quick
        command += [f"--{key}={path}" for key in _FOLDERS if (path := getattr(options, key))]
        if SECTIONS[name].compares and (options.hermes or options.rivals):
            command = without_network(command)
        env = {key: value for key, value in os.environ.items() if not key.startswith("NIGHTDESK_")}
        if subprocess.run(command, cwd=PROJECT, env=env).returncode:
            return None
        figures = json.loads((scratch / "figures").read_bytes())
    seconds = round(time.monotonic() - began)
    print(f"  {name} took {seconds} s", flush=True)
    others = versions(options.rivals) if options.rivals else {}
    others |= {"hermes": hermes_version(options.hermes)} if options.hermes else {}
    return {
        "figures": figures,
        "date": str(date.today()),
        "seconds": seconds,
        "load": load,
        "versions": {agent: version for agent, version in others.items() if agent in figures},
        "machine": describe_machine(),
    }


def _arguments():
    def folder(text):
        return Path(text).expanduser().resolve() if text else None

    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--rivals", type=folder, metavar="FOLDER", help="npm's prefix for the other agents")
    parser.add_argument("--baseline", type=folder, metavar="VENV", help="a venv with an earlier Nightdesk")
    parser.add_argument("--hermes", type=folder, metavar="VENV", help="a venv with hermes-agent[acp]")
    parser.add_argument("--data", type=folder, metavar="FOLDER", help="public data; see benchmarks/README.md")
    parser.add_argument(
        "--work",
        type=folder,
        metavar="FOLDER",
        default=f"{tempfile.gettempdir()}/nightdesk-benchmarks",
        help="keeps fixtures and results between runs",
    )
    parser.add_argument("--quick", action="store_true", help="tiny sizes; the pages go to the work folder")
    parser.add_argument("--page-only", action="store_true", help="write the pages from the kept results")
    parser.add_argument("--into", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)}; there are {', '.join(SECTIONS)}")
    if arguments.hermes and not hermes_version(arguments.hermes):
        parser.error(f"hermes-agent is not installed in {arguments.hermes}")
    if arguments.rivals and not versions(arguments.rivals):
        parser.error(f"none of Codex CLI, opencode and pi is installed in {arguments.rivals}")
    if arguments.baseline and not (arguments.baseline / "bin/nightdesk").exists():
        parser.error(f"Nightdesk is not installed in {arguments.baseline}")
    if arguments.data and not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    return arguments


main()
