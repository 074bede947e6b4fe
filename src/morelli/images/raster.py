"""JPEG, PNG, TIFF and WebP files, brought to the form in which a viewer shows them."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

LONGEST_SIDE = 2048  # px; no supported model looks at more


def copy_raster(path: Path) -> bytes:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        with Image.open(path) as source:
            if _needs_no_change(source):
                source.load()
                return path.read_bytes()
            lossy = source.format in ("JPEG", "MPO")
            source.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
            image = _viewable(ImageOps.exif_transpose(source))
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS)
    image.info.clear()
    buffer = io.BytesIO()
    image.save(buffer, "JPEG" if lossy else "PNG", quality=95, subsampling=0)
    return buffer.getvalue()


def _needs_no_change(image: Image.Image) -> bool:
    return (
        image.format in ("JPEG", "PNG")
        and image.mode in ("L", "RGB")
        and max(image.size) <= LONGEST_SIDE
        and not image.has_transparency_data
        and not image.info.get("icc_profile")
        and image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    )


def _viewable(image: Image.Image) -> Image.Image:
    """8-bit sRGB or grey, with transparency laid over white."""
    if image.mode.startswith(("I", "F")):
        # Deep scans seldom fill their container (12 bits in 16), so the data set the range.
        values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
        values -= min(values.min(), 0)
        return Image.fromarray(np.round(values * (255 / (values.max() or 1))).astype(np.uint8))
    profile = image.info.get("icc_profile")
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    if profile:
        try:
            source, srgb = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, source, srgb, outputMode="RGB") or image
        except ImageCms.PyCMSError:
            pass  # viewers, too, ignore a profile that does not fit the pixels
    return image if image.mode == "L" else image.convert("RGB")
