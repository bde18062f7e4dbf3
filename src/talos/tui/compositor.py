"""Textual's compositor, changed to ask only the widgets that show in what has changed."""

from collections.abc import Iterator

from textual._compositor import Compositor
from textual.geometry import Region
from textual.strip import Strip


class SparingCompositor(Compositor):
    """Textual's renders every widget of the screen for each frame, which is most of the cost of a key or a stream."""

    def _get_renders(self, crop: Region | None = None) -> Iterator[tuple[Region, Region, list[Strip]]]:
        crop = crop or self.size.region
        for widget, (region, clip) in self.visible_widgets.items():
            shown = region.intersection(clip)
            if shown and shown.overlaps(crop):
                yield region, clip, widget.render_lines(shown.translate(-region.offset))
                # They come from front to back, so nothing after this one can be seen.
                if shown.contains_region(crop):
                    return
