"""Recognises commands that install packages, and finds the user's settings that they need."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from ...core.shell_syntax import parse


class PackageManager(NamedTuple):
    programs: str
    installs: str
    """Matches the start of the arguments with which it downloads."""
    files: str
    """Its settings, under the home folder."""
    variables: str


class PackageSettings(NamedTuple):
    files: list[str]
    """Under the home folder."""
    variables: dict[str, str]
    unused: list[str]
    """The settings of package managers that the line does not run."""


_MANAGERS = (
    PackageManager(
        r"npm|npx|pnpm|yarn|bun",
        r"install|i|ci|add|update|upgrade",
        ".npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pnpm/rc",
        r"(?i)(npm|yarn|pnpm|bun)_.*|NODE_AUTH_TOKEN",
    ),
    PackageManager(
        r"pip[\d.]*|uv|poetry|pdm",
        r"install|download|add|sync|lock|update|pip (install|sync|compile)",
        ".config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .config/pypoetry/config.toml "
        ".config/pypoetry/auth.toml",
        r"(PIP|UV|POETRY|PDM)_.*",
    ),
    PackageManager(r"bundle|gem", r"install|update|add", ".gemrc .bundle/config", r"BUNDLE_.*"),
    PackageManager(
        r"composer",
        r"install|update|require",
        ".config/composer/config.json .config/composer/auth.json .composer/auth.json",
        r"COMPOSER_.*",
    ),
    PackageManager(r"mvnw?|gradlew?", r"(?!)", ".m2/settings.xml .gradle/gradle.properties", r"(?!)"),
)
_PROXY = re.compile(r"(?i)(https?|all)_proxy")


def installs_packages(line: str) -> bool:
    """Whether the line plainly needs the network."""
    return any(
        re.match(rf"({manager.installs})( |$)", rest) and not re.search(r"--(offline|no-index|help)\b", rest)
        for manager, rest in _calls(line)
    )


def package_settings(line: str) -> PackageSettings:
    """These may hold tokens, so a line gets only those of the package managers that it names."""
    found, used = PackageSettings([], {}, []), {manager for manager, _ in _calls(line)}
    for manager in _MANAGERS:
        files = [name for name in manager.files.split() if (Path.home() / name).is_file()]
        (found.files if manager in used else found.unused).extend(files)
    for name, value in os.environ.items():
        if _PROXY.fullmatch(name) or any(re.fullmatch(manager.variables, name) for manager in used):
            found.variables[name] = value
    return found


def _calls(line: str) -> list[tuple[PackageManager, str]]:
    script = parse(line)
    calls = []
    for command in script.commands if script else []:
        words = " ".join(word.text for word in command.words)
        program, _, rest = re.sub(r"^(\S*/)?(python[\d.]* -m )?", "", words).partition(" ")
        calls += [(manager, rest) for manager in _MANAGERS if re.fullmatch(manager.programs, program)]
    return calls
