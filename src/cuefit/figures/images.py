"""From a figure to pixels, a file, or a picture in a page."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image


@contextmanager
def _any_script() -> Iterator[None]:
    """A label in a script that the font lacks shows as boxes, which needs no warning."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def rendered(figure: Figure) -> Image.Image:
    with _any_script():
        pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
    return Image.frombytes("RGBA", size, pixels).convert("RGB")


def exported(figure: Figure, form: str, **options: Any) -> bytes:
    with _any_script():
        figure.savefig(picture := io.BytesIO(), format=form, **options)
    return picture.getvalue()


def save_figure(figure: Figure, file: Path) -> None:
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(exported(figure, "png"))


def embedded(image: Image.Image) -> str:
    """A picture as the address of an <img>. With a palette, it takes a quarter of the room."""
    file, small = io.BytesIO(), image.quantize(method=Image.Quantize.FASTOCTREE)
    small.putpalette(
        [255 if value > 252 else value for value in small.getpalette() or ()]
    )  # white stays white
    small.save(file, "png")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
