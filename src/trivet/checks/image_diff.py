"""Compares two PNG images, pixel by pixel."""

from dataclasses import dataclass
from functools import reduce
from io import BytesIO

from PIL import Image, ImageChops

_RED = (230, 0, 60)


@dataclass(frozen=True)
class Difference:
    expected: Image.Image
    actual: Image.Image
    changed: Image.Image
    """A mask that is white where the images differ, and is large enough to cover both."""

    @property
    def pixels(self) -> int:
        return self.changed.histogram()[255]

    @property
    def fraction(self) -> float:
        return self.pixels / (self.changed.width * self.changed.height)

    def describe_beyond(self, tolerance: float) -> str | None:
        """Describe the difference if it is greater than `tolerance`, or else return None."""
        if self.expected.size != self.actual.size:
            return "it is {}x{} px, not {}x{}".format(*self.actual.size, *self.expected.size)
        box = self.changed.getbbox()
        if self.fraction <= tolerance or not box:
            return None
        count = "1 pixel differs" if self.pixels == 1 else f"{self.pixels} pixels differ"
        return (
            f"{count} ({self.fraction * 100:.3g}%; the tolerance is "
            f"{tolerance * 100:g}%), between {box[:2]} and {box[2:]}"
        )

    def image(self) -> bytes:
        """Return a PNG of the expected image, faded, with the differing pixels in red."""
        image = Image.new("RGB", self.changed.size, "white")
        image.paste(self.expected.convert("L").point(lambda level: 190 + level // 4))
        image.paste(_RED, mask=self.changed)
        file = BytesIO()
        image.save(file, "PNG")
        return file.getvalue()


def compare(expected_png: bytes, actual_png: bytes, threshold: int) -> Difference:
    """Compare the images. A pixel differs if any of its channels is more than `threshold` off."""
    expected, actual = (Image.open(BytesIO(p)).convert("RGB") for p in (expected_png, actual_png))
    # Compare each channel, because a change of hue can leave the brightness the same.
    distance = reduce(ImageChops.lighter, ImageChops.difference(expected, actual).split())
    size = max(expected.width, actual.width), max(expected.height, actual.height)
    changed = Image.new("L", size, 255)
    changed.paste(distance.point(lambda level: 255 if level > threshold else 0))
    return Difference(expected, actual, changed)
