"""The prompt of an adapter, which is the same in training and ever after."""

from collections.abc import Sequence

from PIL.Image import Image

from morelli.classify.prompting.prompts import blanks, shown
from morelli.classify.prompting.strategy import Strategy
from morelli.classify.tuning.cards import Framing
from morelli.domains import Domain, fill
from morelli.images import Picture
from morelli.images.symmetries import SIDE, close_up, poses
from morelli.models import Message, system, user


def framing_of(
    domain: Domain, classes: Sequence[str], strategy: Strategy, size: int | None, close: bool
) -> Framing:
    wording, values = strategy.wording(domain), blanks(domain, classes)
    rules, question = fill(wording.system, **values), fill(wording.question, **values)
    return Framing(rules, question, layout=strategy.layout, image_size=size, close_up=close)


def prompts_for(image: Image, framing: Framing, symmetries: Sequence[str]) -> list[list[Message]]:
    """The prompts that an adapter was tuned on, with one for each pose of the image."""
    if framing.level:
        from morelli.classify.tuning.level_view import level_images

        posed = level_images(image, symmetries, framing.image_size or SIDE)
    elif framing.close_up:
        posed = poses(close_up(image, symmetries).convert("RGB"), symmetries)
    else:
        posed = poses(image, symmetries)
    pictures = [Picture(pose, framing.image_size) for pose in posed]
    return [
        [system(framing.rules), user(*shown(picture, framing.question, framing.layout))]
        for picture in pictures
    ]
