from server.context.ledger import Ledger
from server.core.events import Spent
from server.core.messages import Usage


async def test_a_model_name_with_half_an_emoji_loses_no_spending(places):
    ledger = Ledger(places)
    for model in ("plain", "\ud83d"):
        ledger.record(Spent(role="review", model=model, usage=Usage(cost=1.5), context_window=1_000))
    (row,) = await ledger.by_role(1)
    await ledger.close()
    assert (row.calls, row.usage.cost) == (2, 3.0)
