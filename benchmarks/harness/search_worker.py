"""Fills or times one product's session store. Runs in that product's interpreter, in an empty workspace.

Usage: python search_worker.py PRODUCT JOB.json. It prints its figures as one line of JSON.
"""

import asyncio
import json
import sys
from pathlib import Path
from time import perf_counter


class HermesStore:
    def __init__(self):
        from hermes_state import SessionDB

        self.database = SessionDB()

    async def add(self, session):
        self.database.create_session(session["id"], "acp")
        for message in session["messages"]:
            self.database.append_message(session["id"], message["role"], message["content"])

    async def find(self, query):
        return self.database.search_messages(query)

    async def close(self):
        self.database.close()


class NightdeskStore:
    def __init__(self):
        from server.context.log import SessionLog
        from server.context.search import SessionSearch
        from server.core.messages import Message
        from server.core.places import Places

        places = Places(Path.cwd())
        self.log, self.search, self.message = SessionLog(places), SessionSearch(places), Message

    async def add(self, session):
        transcript = await self.log.create("", [], session_id=session["id"])
        for message in session["messages"]:
            await transcript.append(self.message(role=message["role"], text=message["content"]))

    async def find(self, query):
        return await self.search.find(query, 10)

    async def close(self):
        """Waits until every message is indexed."""
        await self.search.close()
        await self.log.close()


async def work(store, job):
    times, hits = {}, {}
    for kind, queries in job["queries"].items():
        for query in queries:
            start = perf_counter()
            hits[query] = len(await store.find(query))
            times.setdefault(kind, []).append((perf_counter() - start) * 1000)
    start = perf_counter()
    for session in job["sessions"]:
        await store.add(session)
    await store.close()
    return {"search_ms": times, "hits": hits, "append_seconds": perf_counter() - start}


if __name__ == "__main__":
    product, file = sys.argv[1:]
    opened = {"hermes": HermesStore, "nightdesk": NightdeskStore}[product]()
    print(json.dumps(asyncio.run(work(opened, json.loads(Path(file).read_bytes())))))
