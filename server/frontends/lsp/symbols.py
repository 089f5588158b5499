"""Past sessions as workspace symbols. They share a picker with real code, so they are few."""

from pathlib import Path

from lsprotocol import types

from ...core.errors import NightdeskError
from ...core.text import one_line
from .client import Client
from .commands import failure

_HITS = 5
_SHORTEST_QUERY_BYTES = 3


async def session_symbols(client: Client, query: str) -> list[types.SymbolInformation]:
    query = query.strip()
    if len(query) < 2 or len(query.encode(errors="replace")) < _SHORTEST_QUERY_BYTES:
        return []
    symbols = []
    try:
        app = await client.app()
        hits = await app.search.find(query, _HITS) if app.settings.session_symbols else []
        for rank, hit in enumerate(hits, 1):
            place = await app.log.locate(hit.session_id, hit.message_id, query)
            start = types.Position(place.line - 1, 0)
            symbols.append(
                types.SymbolInformation(
                    # VS Code drops names that do not hold the query, and sorts the rest by name.
                    name=f"{one_line(query, 200)} · {rank:02} {hit.snippet}",
                    kind=types.SymbolKind.String,
                    location=types.Location(Path(place.path).as_uri(), types.Range(start, start)),
                    container_name=f"Nightdesk session: {hit.title}",
                )
            )
    except (NightdeskError, OSError) as error:
        raise failure(error) from None
    return symbols
