"""What the operations share that only look at a store."""

from ..app.app import App
from ..app.healing import heal_stores
from ..core.shape import Shape


class LookParams(Shape, kw_only=True):
    passive: bool = False
    """An editor asks by itself, to fill a view. Nothing is repaired or created, and no notice is sent."""


async def heal_unless_passive(app: App, params: LookParams) -> None:
    if not params.passive:
        await heal_stores(app.library)
