"""A VLM's own processor, less its part for video, which needs torchvision and is never used."""

from pathlib import Path
from typing import Any

VIDEO = "video_processor"


def load_processor(folder: Path, config: Any) -> Any:
    from transformers import PROCESSOR_MAPPING, AutoProcessor, Idefics3Processor

    if config.model_type == "smolvlm":  # its own is Idefics3's, with video and one more package
        return Idefics3Processor.from_pretrained(folder)
    kind: Any = PROCESSOR_MAPPING.get(type(config), None)
    if kind is None or VIDEO not in kind.get_attributes():
        return AutoProcessor.from_pretrained(folder)

    class ForImages(kind):  # type: ignore[misc]
        def check_argument_for_proper_class(self, name: str, argument: Any) -> Any:
            return (
                None if name == VIDEO else super().check_argument_for_proper_class(name, argument)
            )

    # Any value but None counts as a part that is given, and so is not loaded.
    return ForImages.from_pretrained(folder, video_processor=False)
