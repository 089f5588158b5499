"""The TOML file that describes a run."""

import tomllib
from pathlib import Path, PurePath
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from ..core.errors import NightdeskError
from .cases import read_text

Seconds = Annotated[float, Meta(gt=0, le=86_400)]


class BaseSpec(msgspec.Struct, tag_field="evaluator", kw_only=True, forbid_unknown_fields=True):
    goal: str
    seed: str | None = None
    seed_file: str = ""
    cases: str = ""
    children: Annotated[int, Meta(ge=1, le=100_000)] = 20
    concurrency: Annotated[int, Meta(ge=1, le=64)] = 4
    random_seed: int = 0
    max_calls: Annotated[int, Meta(ge=1)] | None = None
    max_cost: Annotated[float, Meta(gt=0)] | None = None


class ProgramSpec(BaseSpec, kw_only=True):
    memory_mb: Annotated[int, Meta(ge=64, le=1_000_000)] = 1024


class RegexSpec(ProgramSpec, tag="regex", kw_only=True):
    timeout: Seconds = 1


class SqlSpec(ProgramSpec, tag="sql", kw_only=True):
    database: str
    ordered: bool = False
    timeout: Seconds = 5


class CommandSpec(ProgramSpec, tag="command", kw_only=True):
    command: str
    file: str = ""
    files: tuple[str, ...] = ()
    timeout: Seconds = 30


class PromptSpec(BaseSpec, tag="prompt", kw_only=True):
    match: Literal["exact", "contains"] = "exact"
    timeout: Seconds = 120


Spec = RegexSpec | SqlSpec | CommandSpec | PromptSpec


def read_spec(path: Path) -> Spec:
    try:
        fields = {name.lower(): value for name, value in tomllib.loads(read_text(path)).items()}
        fields |= {
            name: str(fields[name]).strip().lower() for name in ("evaluator", "match") if name in fields
        }
        if fields.get("evaluator") not in ("prompt", "regex", "sql", "command"):
            raise NightdeskError(f'{path} needs `evaluator = "prompt"`, "regex", "sql" or "command".')
        spec: Spec = msgspec.convert(fields, Spec, strict=False)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = " Put text with backslashes in 'single quotes'." if "\\" in str(error) else ""
        raise NightdeskError(f"{path} is not valid TOML: {error}.{hint}") from error
    except msgspec.ValidationError as error:
        raise NightdeskError(f"{path} is not a valid spec: {error}.") from error
    if fault := _fault(spec):
        raise NightdeskError(f"{path} {fault}.")
    return spec


def _fault(spec: Spec) -> str:
    if (spec.seed is None) == (not spec.seed_file):
        return "needs either `seed` or `seed_file`: the text to start from"
    if "\b" in (spec.seed or ""):
        return "has \\b in double quotes, where TOML reads it as a backspace. Use 'single quotes'"
    if not isinstance(spec, CommandSpec):
        return "" if spec.cases else "needs `cases`: a JSON Lines or CSV file"
    if not (spec.file or spec.seed_file):
        return "needs `file`: the name under which the command finds the candidate"
    if any(PurePath(name).anchor or ".." in PurePath(name).parts for name in (spec.file, *spec.files)):
        return "may name in `file` and `files` only paths inside its own folder"
    return ""
