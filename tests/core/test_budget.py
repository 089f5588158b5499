import asyncio

import pytest

from server.agent.loop import writer
from server.core.budget import Allowance, BudgetSpentError
from server.core.messages import Message, Usage
from server.core.ports import Reply


class Priced:
    name, window, calls = "priced", 8000, 0

    async def complete(self, request, emit):
        self.calls += 1
        await asyncio.sleep(0)
        return Reply(Message(role="assistant", text="hi"), Usage(output_tokens=2, cost=0.4), "done")


@pytest.fixture(params=["writer", "model"])
def limited(request):
    def build(model, allowance):
        emit = allowance.meter(lambda event: None)
        if request.param == "writer":
            return allowance.limit(writer("test", model, emit))
        return writer("test", allowance.limit_model(model), emit)

    return build


async def test_concurrent_calls_never_pass_the_count(limited):
    model, allowance = Priced(), Allowance(calls=3)
    write = limited(model, allowance).write
    answers = await asyncio.gather(*(write("", "") for _ in range(10)), return_exceptions=True)
    assert (model.calls, allowance.calls, allowance.usage.tokens) == (3, 3, 6)
    assert [str(answer) for answer in answers[3:]] == ["The budget of 3 model calls is spent."] * 7


async def test_no_call_starts_once_the_money_is_spent(limited):
    model = Priced()
    write = limited(model, Allowance(cost=1.0)).write
    with pytest.raises(BudgetSpentError, match=r"\$1\.00"):
        for _ in range(10):
            await write("", "")
    assert model.calls == 3
