from ..app import App
from ..core.shape import Shape
from ..review.curator import Curated


class CurateParams(Shape):
    dry_run: bool = False


async def curate(app: App, params: CurateParams) -> Curated:
    return await app.reviews.curate(dry_run=params.dry_run)
