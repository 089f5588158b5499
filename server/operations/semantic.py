from ..app import App
from ..core.errors import NightdeskError
from ..core.places import config_file
from . import NoParams


async def index(app: App, params: NoParams) -> None:
    if not (semantic := app.semantic):
        raise NightdeskError(
            f"Semantic recall is off. Put `enabled = true` under [semantic] in {config_file()}."
        )
    await semantic.index_all()
