"""`Classifier`: label new images from a collection's labelled ones."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from morelli.batch import Ray, batches
from morelli.classify.calibration import check_purity
from morelli.classify.examples import are_enough, labelled
from morelli.classify.fitting import fit_labeller
from morelli.classify.labeller import Judged, Labeller
from morelli.classify.prediction import Prediction
from morelli.classify.registry import NAMES, check_options, method_named, warn_of_idle_settings
from morelli.collection import Collection
from morelli.collection.privacy import is_private
from morelli.errors import InputError, ModelError, UsageError
from morelli.estimator import model_folder, portable
from morelli.estimator.alike import Like, examples_named, with_scorers
from morelli.estimator.inputs import Inputs, InputSource, gathered
from morelli.estimator.results import Classification
from morelli.estimator.run import ClassificationRun
from morelli.files import reading as reading_file
from morelli.images import WorkingCopy, copy_of, is_in_memory
from morelli.ingest import Reading
from morelli.knowledge.vectors import embed
from morelli.options import takes
from morelli.options.classifier import AUTO, HOST, POSITIONS, ROUGH, ClassifierOptions
from morelli.options.sources import ReadingOptions

log = logging.getLogger(__name__)

BATCH = 4


class NotFitted(UsageError, NotFittedError):  # type: ignore[misc]
    """A classifier was used before `fit`."""


class Classifier(ClassifierOptions, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Labels new images from labelled ones, by the named `method`.

    It follows scikit-learn: the constructor only stores its arguments, and `fit` does the work.
    docs/classifying.md explains the methods.
    """

    def fit(
        self, X: Collection | Iterable[Any], y: Iterable[Any] | None = None, *, ray: Ray = None
    ) -> Self:
        """Takes a collection, or images and their labels: files, PIL images, arrays or HDUs.

        Sets `classes_`; `method_`, the method that will be used; and `choice_`, which for `auto`
        holds the error to expect. With `ray`, the vectors are computed there.
        """
        options = self._options()
        labels = [] if y is None or isinstance(X, Collection) else list(y)
        collection = X if isinstance(X, Collection) else gathered(X, labels, options.domain)
        check_options(options, collection.domain)
        if ray:
            embed(collection, ray)
        warn_of_idle_settings(options)
        self._adopt({options.positions or HOST: fit_labeller(collection, options)})
        if labels and self.labeller.task.known:
            self.classes_ = np.unique(np.array(labels))
        return self

    @property
    def labeller(self) -> Labeller:
        return self._labeller_for(self.positions)

    def predict_proba(self, X: Iterable[Any]) -> NDArray[np.float64]:
        """One row for each image, one column for each of `classes_`."""
        predictions = self.label(self._copies(X))
        if any(prediction.probabilities is None for prediction in predictions):
            raise ModelError("Labels that are read from replies have no probabilities.")
        rows = [[(p.probabilities or {})[str(c)] for c in self.classes_] for p in predictions]
        return np.array(rows, dtype=np.float64).reshape(-1, len(self.classes_))

    def predict(self, X: Iterable[Any]) -> NDArray[Any]:
        """One of `classes_` for each image, or None where a reply held no label.

        As scikit-learn expects, no image is set aside. `classify` does that.
        """
        labels = [prediction.label for prediction in self.label(self._copies(X))]
        classes = {str(name): name for name in self.classes_}
        kind = object if None in labels else self.classes_.dtype
        return np.array([classes.get(label or "") for label in labels], dtype=kind)

    def vectors(self, X: Iterable[Any]) -> NDArray[np.float32]:
        """One row of unit length for each image, in the space of the model that decides."""
        labeller, copies = self.labeller, list(self._copies(X))
        if labeller.is_rough:
            return labeller.vectors([judged.seen for judged in self._judged(copies)])
        return labeller.vectors([labeller.surveyor.scaled(copy, {}) for copy in copies])

    def label(self, copies: Iterable[WorkingCopy]) -> list[Prediction]:
        """As `predict`, for images that have been read already."""
        return [judged.prediction for judged in self._judged(copies)]

    @takes(ReadingOptions)
    def classify(
        self,
        *sources: InputSource,
        ray: Ray = None,
        purity: Mapping[str, float] | None = None,
        like: Like = None,
        **reading: Any,
    ) -> Classification:
        """Label images, folders and tables without adding them, or else the collection's own items.

        Those are the unlabelled ones and the test images. A source or a `mosaic` may also be in
        memory: an array, an HDU or an astropy table. Labels in the sources are used only to report
        the error, beside the cheap baselines'. `purity` selects a sample of each class that it
        names. `like` gives each image a `likeness` to some examples: ids, tags, files or images.
        Run again, it does only what is left.
        """
        run = self.stream(*sources, ray=ray, purity=purity, like=like, **reading)
        result = run.summary(list(run))
        if result.stopped:
            log.warning("%s", result.stopped)
        return result

    @takes(ReadingOptions)
    def stream(
        self,
        *sources: InputSource,
        ray: Ray = None,
        purity: Mapping[str, float] | None = None,
        like: Like = None,
        **reading: Any,
    ) -> ClassificationRun:
        """As `classify`, for more images than memory holds: iterate over it, or `save` it."""
        options = Reading(**reading)
        inputs = Inputs(self.labeller.task.collection, sources, options)
        return self.labelling(inputs, ray, purity=purity, like=like)

    @takes(ReadingOptions)
    def check_inputs(
        self,
        collection: Collection,
        *sources: InputSource,
        out: str | Path | None = None,
        purity: Mapping[str, float] | None = None,
        like: Like = None,
        **reading: Any,
    ) -> Inputs:
        """Find faults in the options, the sources and the file `out` before a long `fit`.

        Give the result to `labelling` afterwards. Its `positions` are the ones to fit for.
        """
        check_options(self._options(), collection.domain)
        check_purity(purity or {}, list(collection.items.classes() or collection.domain.classes))
        file = Path(out) if out else None
        collection.protect(file)
        inputs = Inputs(collection, sources, Reading(**reading))
        if file and file.suffix.lower() == ".reg" and not inputs.placed:
            raise InputError(
                "Regions need RA and Dec, and no source has public ones. Write a table."
            )
        examples_named(collection, like, inputs)
        return inputs

    def labelling(
        self,
        inputs: Inputs,
        ray: Ray = None,
        *,
        purity: Mapping[str, float] | None = None,
        like: Like = None,
    ) -> ClassificationRun:
        """As `stream`, for inputs that have been checked already."""
        labeller = with_scorers(
            self._labeller_for(self.positions or inputs.positions), like, inputs
        )
        options = replace(self._options(), positions=ROUGH if labeller.is_rough else HOST)
        return ClassificationRun(labeller, inputs, options, ray=ray, purity=purity or {})

    def need_of_images(self) -> str | None:
        """Why an export has to hold the labelled images, if it has. It fits as `export` does."""
        if self.positions is None and self.labeller.task.domain.isolated and not self._is_loaded:
            for positions in POSITIONS:
                self._labeller_for(positions)
        return portable.need_of_images(self._fits, self._options())

    def export(self, folder: str | Path, *, with_images: bool = False) -> None:
        """Write all that `load` needs to give the same labels, and a card that describes it.

        The labelled images go along only `with_images`, without which a method that needs them
        is refused. Unless `positions` is set, a domain of isolated sources is fitted for both
        kinds, which may train another model.
        """
        folder, labeller = Path(folder).expanduser(), self.labeller
        model_folder.check_destination(folder)
        self.need_of_images()
        vlm = labeller.model.name if labeller.model and labeller.spec.takes_any_vlm else None
        options = replace(
            self._options(),
            model=vlm,
            diagram=None,
            domain=None,
            group=None,
            positions=None,
            with_images=with_images or self.with_images,
        )
        about = {"classes": self.classes_.tolist(), "options": vars(options)}
        files = portable.pack(self._fits, options, about)
        card = model_folder.card_for(self._fits, options).encode()
        model_folder.write_model(folder, files | {model_folder.CARD: card})

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """A fitted classifier, from what `export` wrote."""
        folder = Path(folder).expanduser()
        files = model_folder.read_model(folder)
        with reading_file(folder, "an exported model"):
            manifest = portable.manifest_of(files)
            classifier = cls(**manifest["options"])
            classifier._adopt(portable.unpack(files, classifier._options()))
        classifier.classes_, classifier._is_loaded = np.array(manifest["classes"]), True
        return classifier

    def may_call_a_model(self, collection: Collection) -> bool:
        """Whether `fit` could come to use a VLM here."""
        if self.method == AUTO:
            return not are_enough(labelled(collection))
        return self.method in NAMES and method_named(self.method).uses_vlm

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if fits := state.pop("_fits", None):
            state["_files"] = portable.pack(fits, self._options(), {})
            if self.group and is_private(
                self.group, tuple(self.labeller.task.collection.items.private_columns())
            ):
                state["group"] = None
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        files = state.pop("_files", None)
        super().__setstate__(state)
        if files:
            self._fits = portable.unpack(files, self._options())

    def _options(self) -> ClassifierOptions:
        return ClassifierOptions(**self.get_params(deep=False))

    def _adopt(self, fits: portable.Fits) -> None:
        self._fits, self._is_loaded = fits, False
        labeller = next(iter(fits.values()))
        self.choice_ = labeller.choice
        self.method_, self.classes_ = labeller.spec.name, np.array(labeller.task.classes)

    def _labeller_for(self, positions: str | None) -> Labeller:
        """The other kind of position than `fit` was for is fitted when it is first met."""
        if not hasattr(self, "method_"):
            raise NotFitted("Call `fit` first.")
        first = next(iter(self._fits.values()))
        if positions is None or positions in self._fits:
            return self._fits[positions] if positions else first
        if self._is_loaded or not first.task.has_images:
            if ROUGH in self._fits:  # which finds a host in the middle too
                return self._fits[ROUGH]
            raise UsageError(
                "This model was stored for positions on the host. If these are, give "
                "--positions host. If not, fit it for rough ones before it is stored."
            )
        log.info("Fitting for %s positions.", "rough" if positions == ROUGH else "the hosts'")
        options = replace(self._options(), positions=positions, group=None)  # it is remembered
        check_options(options, first.task.domain)
        self._fits[positions] = fit_labeller(first.task.collection, options)
        return self._fits[positions]

    def _judged(self, copies: Iterable[WorkingCopy]) -> list[Judged]:
        judge = partial(self.labeller.judge, declared={}, forced=True)
        return [judged for batch in batches(copies, BATCH) for judged in judge(batch)]

    def _copies(self, images: Iterable[Any]) -> Iterable[WorkingCopy]:
        is_stack = isinstance(images, np.ndarray) and images.ndim != 2
        is_one = isinstance(images, str | Path) or (is_in_memory(images) and not is_stack)
        plane = Reading().within(self.labeller.task.collection).image_plane
        alone = is_one or not isinstance(images, Iterable)
        return (copy_of(image, plane) for image in ([images] if alone else images))
