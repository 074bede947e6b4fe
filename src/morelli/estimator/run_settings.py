"""What the record of a run says of the model that decided."""

from typing import Any

from morelli.catalogue.cataloguer import Cataloguer
from morelli.classify.labeller import Labeller
from morelli.hashing import digest
from morelli.ingest.declarations import DECLARED


def settings_of(cataloguer: Cataloguer) -> dict[str, Any]:
    """All that a label depends on, beside the image and the VLM's revision."""
    recorded_otherwise = ("model", "diagram", "domain", "time_budget", "group", "with_images")
    labeller, options = cataloguer.labeller, cataloguer.options
    given, calibration = vars(options), cataloguer.calibration
    thresholds = calibration.thresholds
    return {
        **{name: given[name] for name in sorted(given) if name not in recorded_otherwise},
        "proportions": calibration.shift and calibration.shift[1].tolist(),
        "temperature": float(options.temperature),  # 0 and 0.0 are one run
        "chose": labeller.spec.name,
        **labeller.task.record(),
        "labels declared": digest(labeller.task.collection.setting(DECLARED)),
        "tuned": None,
        **labeller.fitted.record,
        **({"scorers": labeller.scorers.stamp} if labeller.scorers.stamp else {}),
        **cataloguer.record,
        "thresholds": None if thresholds is None else thresholds.round(4).tolist(),
    }


def model_name(labeller: Labeller) -> str:
    if labeller.model:
        return f"{labeller.spec.name}: {labeller.model.name}"
    stamp = labeller.fitted.record.get("tuned") or labeller.task.encoder.stamp
    name, _, revision = stamp.rpartition("@")
    return f"{labeller.spec.name}: {name}@{revision[:12]}"
