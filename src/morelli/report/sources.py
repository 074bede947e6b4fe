"""One figure for one source: the map, what the model went by, and the nearest labelled images."""

import io
import math
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from morelli.astronomy.emission import OUTLINE, RadioMap
from morelli.catalogue.prediction import HostCandidate
from morelli.estimator.results import Reasons
from morelli.files import check_suffix, write_atomically
from morelli.report.figures import STYLE

PICTURES = (".png", ".pdf", ".svg")
SHOWN = 4  # labelled images
LEAST_BEAMS = 9  # from the centre to the side of a map
BARS = (1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 3600)  # arcsec
POSITION, CENTRE, MEASURED = "#56b4e9", "#009e73", "#e69f00"
HOST = "#8e24aa"
ON_THE_MAP = ("centre_ra", "centre_dec", "offset", "components")  # and so not among the words


def plot_reasons(reasons: Reasons, path: str | Path) -> None:
    """Draw one of `Classification.reasons` in a .png, .pdf or .svg."""
    path = Path(path)
    check_suffix(path, PICTURES)
    write_atomically(path, drawn(reasons, path.suffix.lower().lstrip(".")))


def drawn(reasons: Reasons, kind: str = "png") -> bytes:
    with rc_context(STYLE):
        figure = Figure(figsize=(11.5, 3.3))
        sky, seen = (figure.add_axes((0.005 + 0.25 * n, 0.06, 0.243, 0.847)) for n in (0, 1))
        if reasons.radio_map:
            _draw_map(sky, reasons, reasons.radio_map)
        else:
            sky.imshow(reasons.image)
            sky.set_title("The image")
        _draw_attention(seen, reasons)
        for axes in (sky, seen):
            axes.set_axis_off()
        _draw_neighbours(figure, reasons)
        figure.text(0.765, 0.96, _description(reasons), va="top", linespacing=1.45, fontsize=8.5)
        buffer = io.BytesIO()
        figure.savefig(buffer, format=kind, dpi=90)
    return buffer.getvalue()


def _draw_map(axes: Any, reasons: Reasons, radio_map: RadioMap) -> None:
    centre, noise = np.array(reasons.prediction.centre or radio_map.middle), radio_map.noise
    places = np.vstack([radio_map.middle, *(island.places for island in reasons.islands)])
    reach = max(1.25 * np.abs(places - centre).max(), LEAST_BEAMS * radio_map.beam.width)
    if not reasons.islands:
        reach = max(reach, min(radio_map.pixels.shape) / 6)  # to show what else lies near
    peak = max(float(radio_map.around(centre, reach).max()), 8 * noise)
    stretched = np.arcsinh(radio_map.pixels / (3 * noise))
    axes.imshow(stretched, cmap="gray_r", vmin=-0.8, vmax=1.5 * math.asinh(peak / (3 * noise)))
    levels = OUTLINE * noise * 2.0 ** np.arange(math.ceil(math.log2(peak / (OUTLINE * noise))))
    if radio_map.pixels.max() > levels[0]:
        axes.contour(radio_map.pixels, levels, colors="#b2182b", linewidths=0.45)
    if radio_map.pixels.min() < -levels[0]:
        axes.contour(radio_map.pixels, [-levels[0]], colors="#2166ac", linewidths=0.45)
    if reasons.islands:
        mask = np.zeros(radio_map.pixels.shape)
        mask[tuple(places[1:].astype(int).T)] = 1
        axes.contour(mask, [0.5], colors=MEASURED, linewidths=1.3)
    position = radio_map.position if reasons.position is None else reasons.position
    for row in reasons.other_rows:
        if radio_map.projection and row.ra is not None and row.dec is not None:
            axes.plot(*_as_drawn(radio_map, row.ra, row.dec), "x", color=POSITION, ms=6, mew=1.3)
    axes.plot(*position[::-1], "x", color=POSITION, ms=9, mew=2)
    if reasons.prediction.centre:
        axes.plot(*centre[::-1], "+", color=CENTRE, ms=12, mew=2)
    left, bottom = centre[1] - reach, centre[0] + reach
    axes.set(xlim=(left, left + 2 * reach), ylim=(bottom, bottom - 2 * reach))
    _draw_hosts(axes, radio_map, reasons.prediction.host_candidates)
    _draw_scales(axes, radio_map, corner=(left, bottom), width=2 * reach)
    axes.set_title("Contours from 3σ, doubling")
    key = {
        "× rows" if reasons.other_rows else "× position": True,
        "+ centre": reasons.prediction.centre,
        "○ hosts": reasons.prediction.host_candidates,
        "orange: measured": reasons.islands,
    }
    axes.text(
        0.5, -0.02, "   ".join(sign for sign, is_drawn in key.items() if is_drawn), **_under(axes)
    )


def _as_drawn(radio_map: RadioMap, ra: float, dec: float) -> tuple[float, float]:
    assert radio_map.projection
    x, y = radio_map.projection.to_pixel(ra, dec)
    return x, len(radio_map.pixels) - 1 - y


def _draw_hosts(axes: Any, radio_map: RadioMap, candidates: Sequence[HostCandidate]) -> None:
    """Their probabilities stand in a column at the side, where they hide no emission."""
    places = [(_as_drawn(radio_map, one.ra, one.dec), one) for one in candidates]
    for n, (place, one) in enumerate(sorted(places, key=lambda pair: pair[0][1])):
        is_chosen = one is candidates[0]
        axes.plot(*place, "o", color=HOST, mfc="none", ms=11, mew=2.2 if is_chosen else 0.9)
        axes.annotate(
            f"{one.probability:.2f}",
            place,
            xytext=(0.87, 0.93 - 0.08 * n),
            textcoords="axes fraction",
            color=HOST,
            weight="bold" if is_chosen else "normal",
            bbox={"fc": "white", "ec": "none", "pad": 1},
            arrowprops={"arrowstyle": "-", "color": HOST, "lw": 0.5, "shrinkB": 6},
        )


def _draw_scales(axes: Any, radio_map: RadioMap, corner: tuple[float, float], width: float) -> None:
    beam, (left, bottom) = radio_map.beam, corner
    if not beam.is_assumed:
        place = (left + 0.05 * width + beam.major / 2, bottom - 0.05 * width - beam.major / 2)
        angle = -math.degrees(beam.angle)  # as rows count downwards
        axes.add_patch(Ellipse(place, beam.minor, beam.major, angle=angle, fc="white", ec="black"))
    if scale := radio_map.pixel_scale:
        length = max((bar for bar in BARS if bar <= width * scale / 3), default=BARS[0])
        right, height = left + 0.95 * width, bottom - 0.05 * width
        axes.plot([right - length / scale, right], [height, height], color="black", lw=2)
        axes.text(right - length / scale / 2, height - 0.02 * width, f"{length}″", ha="center")


def _draw_attention(axes: Any, reasons: Reasons) -> None:
    pixels = np.asarray(reasons.image) / 255
    axes.imshow(pixels**0.5 if reasons.radio_map else pixels)
    attention = reasons.attention
    if attention is None:
        is_shown = reasons.prediction.label or reasons.prediction.probabilities
        axes.set_title("What the model is shown" if is_shown else "As a picture")
    else:
        most = max(float(np.abs(attention).max()), 1)
        opacity = 0.75 * np.sqrt(np.abs(attention) / most)
        axes.imshow(attention, cmap="coolwarm", vmin=-most, vmax=most, alpha=opacity)
        axes.set_title("Where the model looked")
        axes.text(0.5, -0.02, "red: for the label   blue: against it", **_under(axes))
    if reasons.radio_map:
        rows, columns = middle = (np.array(pixels.shape[:2]) - 1) / 2
        lit = np.abs(np.argwhere(pixels.any(axis=2)) - middle)
        reach = np.clip(1.25 * lit.max(initial=0), middle.max() / 3, middle.max())
        axes.set(xlim=(columns - reach, columns + reach), ylim=(rows + reach, rows - reach))


def _draw_neighbours(figure: Figure, reasons: Reasons) -> None:
    if reasons.neighbours:
        figure.text(0.63, 0.93, "Nearest labelled", ha="center", fontsize="large")
    for n, neighbour in enumerate(reasons.neighbours[:SHOWN]):
        axes = figure.add_axes((0.51 + 0.122 * (n % 2), 0.53 - 0.445 * (n // 2), 0.115, 0.375))
        pixels = np.asarray(neighbour.image) / 255
        axes.imshow(_close_up(pixels) ** 0.5 if reasons.radio_map else pixels)
        axes.set_axis_off()
        caption = f"{neighbour.label[:20]}\n{neighbour.id[:24]}"
        axes.text(0.5, -0.01, caption, linespacing=1, **_under(axes, size=6.5))


def _close_up(pixels: Any) -> Any:
    """The square about the middle that holds most of the light."""
    grey, side = pixels.mean(axis=2), min(pixels.shape[:2])
    places = np.argwhere(grey > 0)
    if not len(places):
        return pixels
    gaps = np.abs(places - (np.array(grey.shape) - 1) / 2).max(axis=1)
    most = np.quantile(gaps, 0.85, weights=grey[grey > 0], method="inverted_cdf")
    reach = int(np.clip(1.5 * most, side / 6, side / 2))
    top, left = np.array(grey.shape) // 2 - reach
    return pixels[top : top + 2 * reach, left : left + 2 * reach]


def _description(reasons: Reasons) -> str:
    p = reasons.prediction
    name = p.id[:38] if p.n_rows == 1 else f"{(p.parent_id or p.id)[:28]}, {p.n_rows} rows"
    lines = [name, f"{p.label} ({p.share})".replace(" ()", "") if p.label else p.outcome]
    doubts = p.doubts if p.label else p.doubts[1:]
    lines += textwrap.wrap("; ".join(doubts), 40, max_lines=3)
    measured = p.measurements and replace(p.measurements, **dict.fromkeys(ON_THE_MAP))
    figures = measured.described() if measured else []
    if p.host_id:
        figures.append(("host", f"{p.host_id[:24]} ({p.host_probability:.2f})"))
    if p.novelty is not None:
        figures.append(("novelty", f"{p.novelty:.2f}"))
    said = (f"{name}: {value}".replace(" arcsec", "″") for name, value in figures)
    return "\n".join([*lines, "", *said])


def _under(axes: Any, size: float = 7.5) -> dict[str, Any]:
    return {"transform": axes.transAxes, "ha": "center", "va": "top", "fontsize": size}
