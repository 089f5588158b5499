"""Brings an image within the limits that all providers share."""

import base64
from io import BytesIO

import msgspec

from ..core.messages import Image

MAX_EDGE = 2_000
"""Pixels: Claude's limit once a request has more than 20 images."""
MAX_BASE64_BYTES = 5_000_000
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


def fitted(image: Image) -> Image:
    """The image, scaled down if need be and under its true media type. Blocks.

    One that cannot be read is left for the provider to judge.
    """
    import PIL.Image
    import PIL.ImageOps

    try:
        with PIL.Image.open(BytesIO(base64.b64decode(image.data)), formats=_FORMATS) as opened:
            kind = (opened.format or "").replace("MPO", "JPEG")  # A phone's JPEG can hold several frames.
            if max(opened.size) <= MAX_EDGE and len(image.data) <= MAX_BASE64_BYTES:
                return _image(kind, image.data)
            picture = PIL.ImageOps.exif_transpose(opened).convert("RGBA")
    except (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError):
        return image
    picture.thumbnail((MAX_EDGE, MAX_EDGE))
    flat = PIL.Image.new("RGB", picture.size, "white")
    flat.paste(picture, mask=picture)
    for saved_as in ("JPEG",) if kind == "JPEG" else ("PNG", "JPEG"):
        flat.save(saved := BytesIO(), saved_as, quality=85)
        data = base64.b64encode(saved.getvalue()).decode()
        if len(data) <= MAX_BASE64_BYTES:
            break
    return _image(saved_as, data)


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.data}"


def _image(kind: str, data: str) -> Image:
    return msgspec.convert({"mediaType": f"image/{kind.lower()}", "data": data}, Image)
