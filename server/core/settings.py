"""The user's settings. Nothing here is ever read from a workspace."""

import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, field

from .errors import NightdeskError
from .places import config_file

Provider = Literal["anthropic", "openai", "openai-compatible", "bedrock", "vertex", "azure"]
ApprovalMode = Literal["plan", "ask", "edits", "auto"]
Effort = Literal["none", "low", "medium", "high", "xhigh", "max"]
Count = Annotated[int, Meta(ge=0)]
Dollars = Annotated[float, Meta(ge=0)]

FROM_ENVIRONMENT = (
    "provider",
    "model",
    "aux_model",
    "base_url",
    "api_key",
    "context_window",
    "effort",
    "approval",
    "review_interval",
    "briefing",
    "local_ports",
)
_KEYWORDS = ("provider", "effort", "approval", "briefing")
_ALSO_VARIABLES = {"provider", "model", "base_url", "api_key", "context", "sandbox"}
"""Names of settings that an MCP server's environment or headers may well use too."""


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Price(Section, frozen=True):
    """US dollars for a million tokens. Cached tokens cost as much as `input` unless it says otherwise."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None


class ContextSettings(Section, frozen=True):
    engine: str = "default"
    """The [compaction engine](compaction.md#another-engine)."""


class SandboxSettings(Section, frozen=True):
    network: bool = False
    """Whether sandboxed commands reach the network."""
    writable: tuple[str, ...] = ()
    """Folders outside the workspace that commands may write to, such as a build cache."""
    allow_unsandboxed: bool = False
    """Run unattended commands where there is no sandbox."""


class HubSettings(Section, frozen=True):
    repositories: tuple[str, ...] = ()
    """Where `skills search` looks."""


class SemanticSettings(Section, frozen=True):
    enabled: bool = False
    """Also search by meaning."""
    model: str = "Xenova/all-MiniLM-L6-v2"
    """The embedding model."""


class HonchoSettings(Section, frozen=True):
    base_url: str | None = None
    api_key: str | None = None
    workspace: str = "nightdesk"
    peer: str = "user"
    timeout: Annotated[float, Meta(gt=0)] = 1.0


class Settings(Section, frozen=True):
    provider: Provider | None = None
    """Usually inferred from the key or the base URL."""
    model: str | None = None
    """The main model."""
    aux_model: str | None = None
    """A cheaper model, for summaries."""
    base_url: str | None = None
    """For Ollama, llama.cpp, vLLM, OpenRouter and the like."""
    api_key: str | None = None
    """The only key that a base URL gets."""
    context_window: Annotated[int, Meta(ge=2000)] | None = None
    """Tokens, where neither the server nor the price list tells."""
    effort: Effort | None = None
    """How hard the model reasons."""
    headers: dict[str, str] = field(default_factory=dict)
    """HTTP headers for every request to the model."""
    prices: dict[str, Price] = field(default_factory=dict)
    """Your own [prices](models.md#prices), by model."""
    local_ports: tuple[Annotated[int, Meta(ge=0, le=65_535)], ...] = (11_434, 1_234)
    """Where set-up looks for Ollama and LM Studio on this machine. Port 0 is no port."""
    approval: ApprovalMode = "ask"
    """What runs [without a question](approvals.md)."""
    review_interval: Count = 10
    """Tool calls between reviews. 0 turns all background work off."""
    keep_learning: bool = False
    """After turns, at most hourly and within the daily cap, do what `nightdesk learn` does."""
    briefing: bool = True
    """Whether requests carry likely code and the run record."""
    formatter: str | None = None
    """A command to run on each edited file, in which `{file}` stands for the path."""
    max_steps: Annotated[int, Meta(ge=1)] = 200
    """Model calls in a turn."""
    max_turn_cost: Dollars = 5.0
    """Dollars in a turn, subagents included."""
    background_daily_cost: Dollars = 2.0
    """Dollars a day for background work in one workspace."""
    background_daily_tokens: Count = 20_000_000
    """The same cap in tokens, cached ones included."""
    session_symbols: bool = True
    """Whether workspace symbols include past sessions."""
    feedback: bool = True
    """Learn from rejected, undone and rewritten edits. Read when the server starts."""
    web_fetch: bool = False
    """Let the agent [read web pages](extensions.md)."""
    context: ContextSettings = ContextSettings()
    sandbox: SandboxSettings = SandboxSettings()
    hub: HubSettings = HubSettings()
    semantic: SemanticSettings = SemanticSettings()
    honcho: HonchoSettings | None = None
    """An outside [memory service](extensions.md)."""
    mcp_servers: dict[str, dict[str, Any]] = field(default_factory=dict, name="mcpServers")
    """Further tools from [MCP servers](extensions.md)."""


def load_settings(overrides: Mapping[str, Any] | None = None) -> Settings:
    """`overrides` (flags, or the editor's user settings), then the environment, then config.toml."""
    layers = [(str(config_file()), _read_config())]
    for name in FROM_ENVIRONMENT:
        variable = f"NIGHTDESK_{name.upper()}"
        text = os.environ.get(variable, "").strip()
        listed = text.replace(",", " ").split() if name == "local_ports" else None
        layers.append((variable, {name: listed or text}))
    layers.append(("the options given", dict(overrides or {})))

    merged: dict[str, Any] = {}
    settings = Settings()
    for source, layer in layers:
        given = {name: value for name, value in layer.items() if value is not None and value != ""}
        merged |= {
            n: v.strip().lower() if n in _KEYWORDS and isinstance(v, str) else v for n, v in given.items()
        }
        try:
            settings = msgspec.convert(merged, Settings, strict=False)
        except msgspec.ValidationError as error:
            raise NightdeskError(f"A setting in {source} is not valid: {error}.") from error
    return settings


def _read_config() -> dict[str, Any]:
    path = config_file()
    try:
        config = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise NightdeskError(f"{path} cannot be read as UTF-8 TOML: {error}.") from error
    if misplaced := next(_misplaced_settings(config), None):
        table, name = misplaced
        raise NightdeskError(
            f"In {path}, the setting `{name}` is below [{table}], where it has no effect. "
            "Move it above the first [table]."
        )
    return config


def _misplaced_settings(config: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Find settings in the tables that take any key. TOML puts a line into the last table above it."""
    names = set(Settings.__struct_fields__) - {"headers"}
    tables = {name: (config.get(name), names) for name in ("mcpServers", "headers")}
    for server, entry in _items(config.get("mcpServers")):
        tables[f"mcpServers.{server}"] = (entry, names)
        for key, inner in _items(entry):
            tables[f"mcpServers.{server}.{key}"] = (inner, names - _ALSO_VARIABLES)
    for title, (table, suspects) in tables.items():
        yield from ((title, k) for k, value in _items(table) if k in suspects and not isinstance(value, dict))


def _items(table: object) -> Iterable[tuple[str, Any]]:
    return table.items() if isinstance(table, dict) else ()
