"""An image file as an attachment that every provider accepts."""

import io
import re
import warnings
from typing import TYPE_CHECKING

from talos.core.messages import Attachment
from talos.documents.files import TooLarge, Unreadable

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_SIDE = 2000
MAX_SENT_BYTES = 3_300_000  # 4.4 MB as base64
MAX_PIXELS = 80_000_000

_SIGNATURE = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*|....ftypavif", re.DOTALL
)
_READ = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")


def is_image(data: bytes) -> bool:
    return _SIGNATURE.match(data) is not None


def load_image(data: bytes, name: str) -> Attachment:
    """The image upright, within the limits, and as PNG or JPEG, the two formats that local servers read too.

    Only its pixels are sent: a photo's place and time stay behind. Of an animation, the first frame.
    """
    from PIL import Image, ImageOps

    # Python would print Pillow's warnings over the screen.
    warnings.filterwarnings("ignore", module="PIL")
    try:
        source = Image.open(io.BytesIO(data), formats=_READ)
        if source.width * source.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        photo = source.format in ("JPEG", "MPO")
        image = _on_white(ImageOps.exif_transpose(_scaled(source)))
    except Image.DecompressionBombError:
        raise TooLarge(f"{name} has more than {MAX_PIXELS:,} pixels. Scale it down.") from None
    except Exception as error:  # each of Pillow's decoders fails in its own way
        raise Unreadable(f"{name} is a broken image. Save or export it again.") from error
    kind, sent = _encode(image, photo)
    return Attachment(name, media_type=f"image/{kind}", data=sent, width=image.width, height=image.height)


def _scaled(image: "Image") -> "Image":
    if image.mode.startswith("I;16"):
        image = image.point(lambda value: value / 256)
    if image.mode not in ("RGB", "RGBA"):  # a palette cannot be scaled smoothly
        image = image.convert("RGBA")
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    return image


def _on_white(image: "Image") -> "Image":
    """Servers that drop the alpha channel would turn dark text on a clear ground into black on black."""
    from PIL import Image

    ground = Image.new("RGB", image.size, "white")
    layer = image.convert("RGBA")
    ground.paste(layer, mask=layer)
    return ground


def _encode(image: "Image", photo: bool) -> tuple[str, bytes]:
    """PNG keeps a screenshot's text sharp, so JPEG is only for photos and for what is too large without it."""
    ladder = [("png", 0), ("jpeg", 90), ("jpeg", 70), ("jpeg", 40)]
    for kind, quality in ladder[1:] if photo else ladder:
        buffer = io.BytesIO()
        image.save(buffer, kind, quality=quality)
        if buffer.tell() <= MAX_SENT_BYTES:
            break
    return kind, buffer.getvalue()
