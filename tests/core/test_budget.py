import asyncio

import pytest

from server.agent.loop import writer
from server.core.budget import Budget, BudgetSpentError
from server.core.messages import Message, Usage
from server.core.ports import Reply


class Priced:
    name, window, calls = "priced", 8000, 0

    async def complete(self, request, emit):
        self.calls += 1
        await asyncio.sleep(0)
        return Reply(Message(role="assistant", text="hi"), Usage(output_tokens=2, cost=0.4), "done")


@pytest.fixture(params=["itself", "through a child"])
def limited(request):
    def build(model, budget):
        return writer("test", model, print, budget if request.param == "itself" else Budget(parent=budget))

    return build


async def test_concurrent_calls_never_pass_the_count(limited):
    model, budget = Priced(), Budget(calls=3)
    write = limited(model, budget).write
    answers = await asyncio.gather(*(write("", "") for _ in range(10)), return_exceptions=True)
    assert (model.calls, budget.calls, budget.usage.tokens) == (3, 3, 6)
    assert [str(answer) for answer in answers[3:]] == ["The budget of 3 model calls is spent."] * 7


async def test_no_call_starts_once_the_money_is_spent(limited):
    model = Priced()
    write = limited(model, Budget(cost=1.0)).write
    with pytest.raises(BudgetSpentError, match=r"\$1\.00"):
        for _ in range(10):
            await write("", "")
    assert model.calls == 3
