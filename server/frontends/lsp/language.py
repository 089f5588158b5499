"""The LSP requests about lessons. Each answers nothing, at once, in a workspace that has none."""

import asyncio
from typing import Any

from lsprotocol import types

from ...core.errors import NightdeskError
from .buffers import is_page
from .client import Client
from .commands import failure
from .watch import SkillWatcher


class Language:
    def __init__(self, watch: SkillWatcher, client: Client) -> None:
        self._watch, self._buffers, self._connection = watch, client.buffers, client.connection

    async def hover(self, params: types.HoverParams) -> types.Hover | None:
        document = self._buffers.by_uri(params.text_document.uri)
        if not (document and (lessons := await self._watch.lessons(document.uri))):
            return None
        if not is_page(document.uri):
            return lessons.code.hover(document, params.position, await lessons.catalog())
        try:
            return await lessons.pages.history(document, params.position)
        except NightdeskError as error:
            raise failure(error) from None

    async def lenses(self, params: types.CodeLensParams) -> list[types.CodeLens]:
        document = self._buffers.by_uri(params.text_document.uri)
        if not (document and (lessons := await self._watch.lessons())):
            return []
        return lessons.code.lenses(document, await lessons.catalog())

    async def actions(self, params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
        document = self._buffers.by_uri(params.text_document.uri)
        if not (document and is_page(document.uri) and (lessons := await self._watch.lessons())):
            return []
        found = await asyncio.to_thread(
            lessons.pages.actions, document, params.range, await lessons.catalog()
        )
        offer = self._connection.client_capabilities.text_document
        takes_actions = offer and offer.code_action and offer.code_action.code_action_literal_support
        return [action if takes_actions else action.command or action for action in found]

    async def definition(self, params: types.DefinitionParams) -> list[types.Location] | None:
        document = self._buffers.by_uri(params.text_document.uri)
        if not (document and is_page(document.uri) and (lessons := await self._watch.lessons())):
            return None
        catalog = await lessons.catalog()
        return await asyncio.to_thread(lessons.pages.definition, document, params.position, catalog) or None

    async def open_skill(self, arguments: Any) -> None:
        if lessons := await self._watch.lessons():
            await lessons.code.open(arguments, await lessons.catalog())
