"""Comparing two PNG images."""

from dataclasses import dataclass
from functools import reduce
from io import BytesIO

from PIL import Image, ImageChops

_MARK = (230, 0, 60)


@dataclass(frozen=True)
class Difference:
    expected: Image.Image
    actual: Image.Image
    changed: Image.Image
    """White where the two differ. It is as large as both, laid over each other."""

    @property
    def pixels(self) -> int:
        return self.changed.histogram()[255]

    @property
    def share(self) -> float:
        return self.pixels / (self.changed.width * self.changed.height)

    def excess(self, tolerance: float) -> str | None:
        """What is wrong, in words, if the images are further apart than `tolerance`."""
        if self.expected.size != self.actual.size:
            return "it is {}x{} px, not {}x{}".format(*self.actual.size, *self.expected.size)
        if self.share <= tolerance or not (box := self.changed.getbbox()):
            return None
        return (
            f"{self.pixels} pixels differ ({self.share * 100:.3g}%; the tolerance is "
            f"{tolerance * 100:g}%), between {box[:2]} and {box[2:]}"
        )

    def picture(self) -> bytes:
        """The expected image, faded, with the differing pixels in red."""
        picture = Image.new("RGB", self.changed.size, "white")
        picture.paste(self.expected.convert("L").point(lambda level: 190 + level // 4))
        picture.paste(_MARK, mask=self.changed)
        picture.save(file := BytesIO(), "PNG")
        return file.getvalue()


def compare(expected_png: bytes, actual_png: bytes, threshold: int) -> Difference:
    """Pixels differ where some channel is more than `threshold` apart."""
    expected, actual = (Image.open(BytesIO(p)).convert("RGB") for p in (expected_png, actual_png))
    # Each channel by itself: a change of hue can leave the brightness as it was.
    distance = reduce(ImageChops.lighter, ImageChops.difference(expected, actual).split())
    size = max(expected.width, actual.width), max(expected.height, actual.height)
    changed = Image.new("L", size, 255)
    changed.paste(distance.point(lambda level: 255 if level > threshold else 0))
    return Difference(expected, actual, changed)
