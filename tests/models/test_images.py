import base64
import io
import random

import PIL.Image
import pytest
from msgspec.structs import replace

from server.core.messages import Image
from server.models.images import MAX_BASE64_BYTES, fitted
from tests.models.talk import READ, Talk, png, user
from tools.scripted.model import Say

SONNET = {"provider": "anthropic", "model": "claude-sonnet-5-6"}


def opened(image):
    return PIL.Image.open(io.BytesIO(base64.b64decode(image.data)))


@pytest.mark.parametrize("name", ["scripted", "devstral"])
async def test_tool_results_carry_images(provider, server, connect, name):
    if name == "devstral":
        provider = "openai-compatible"
    server.script, talk = [Say(calls=[READ] * 3)], Talk()
    await talk.step(model := await connect(provider, model=name), result=',{"role":"user"')
    for position in (2, 3):
        talk.messages[position] = replace(talk.messages[position], images=(png(),))
    await talk.step(model)
    talk.messages.append(user("More"))
    await talk.step(model)
    seen = server.requests[1]
    assert (sum(turn.images for turn in seen.messages), seen.results) == (2, [',{"role":"user"'] * 3)
    assert server.requests[2].raw.startswith(seen.raw[:-2])


async def test_a_large_or_mislabelled_image_is_made_to_fit(server, connect):
    talk = Talk(user("Look", images=(png(9000, 90), replace(png(), media_type="image/jpeg"))))
    await talk.step(await connect(**SONNET))
    large, _, _ = server.requests[0].items[0]["content"]
    assert opened(Image("image/png", large["source"]["data"])).size == (2000, 20)
    assert not talk.notices


def test_a_heavy_image_becomes_a_jpeg_and_a_small_one_stays_as_it_is():
    noise = png(picture=PIL.Image.frombytes("RGB", (1200, 1200), random.Random(0).randbytes(3 * 1200**2)))
    light = fitted(noise)
    assert len(light.data) < MAX_BASE64_BYTES < len(noise.data)
    assert (light.media_type, opened(light).size) == ("image/jpeg", (1200, 1200))
    assert fitted(png()) == png()


async def test_a_refused_image_is_left_out_from_then_on_and_the_others_stay(server, connect):
    model, talk = await connect(**SONNET), Talk(user("Good", images=(png(),)))
    await talk.step(model)
    for message in (user("Broken", images=(Image("image/png", "aGk="),)), user("More")):
        talk.messages.append(message)
        await talk.step(model)
    assert "Could not process image" in server.refused.pop()
    turns = server.requests[-1].messages
    assert (turns[0].images, turns[2].images) == (1, 0)
    assert turns[2].text.startswith("Broken") and "left out" in turns[2].text
    assert ["does not take an image" in notice for notice in talk.notices] == [True]


async def test_a_text_only_model_works_on_after_an_image_that_another_model_still_gets(server, connect):
    talk = Talk(user("Look", images=(png(),)))
    for name in ("scripted", "deepseek-v4-pro", "deepseek-v4-pro", "scripted"):
        await talk.step(await connect(model=name))
        talk.messages.append(user("More"))
    assert server.refused.pop()
    assert [seen.messages[0].images for seen in server.requests] == [1, 1, 0, 0, 1]
