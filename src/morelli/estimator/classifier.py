"""`Classifier`: label new images from a collection's labelled ones."""

import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from morelli.batch import Ray, batches
from morelli.catalogue.cataloguer import Cataloguer, Target
from morelli.catalogue.fitting import fit_cataloguer, rehearse_for_any_survey
from morelli.catalogue.prediction import NO_DETECTION, SET_ASIDE, Prediction
from morelli.classify.calibration import check_purity
from morelli.classify.examples import are_enough, labelled
from morelli.classify.labeller import Labeller
from morelli.classify.registry import NAMES, check_options, method_named, warn_of_idle_settings
from morelli.collection import Collection
from morelli.collection.privacy import is_private
from morelli.errors import Advice, BlankImage, InputError, ModelError, UsageError
from morelli.estimator import model_folder, portable
from morelli.estimator.alike import Like, examples_named, with_scorers
from morelli.estimator.inputs import TESTED, Inputs, InputSource, gathered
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
CLEARLY_OFF = -5  # the log-odds of being centred, below which `predict` refuses a batch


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
        labels = [] if y is None or isinstance(X, Collection) else list(y)
        collection = X if isinstance(X, Collection) else gathered(X, labels, self.domain)
        self._fit(collection, self.positions or HOST, ray)
        if labels and self.labeller.task.known:
            self.classes_ = np.unique(np.array(labels))
        return self

    def fit_for(self, collection: Collection, inputs: Inputs, *, ray: Ray = None) -> Self:
        """As `fit`, for the kind of position that these checked inputs have."""
        self._fit(collection, self._positions_of(inputs), ray)
        return self

    @property
    def cataloguer(self) -> Cataloguer:
        """What `fit` made. Nothing is trained here."""
        if not hasattr(self, "method_"):
            raise NotFitted("Call `fit` first.")
        if self.positions in (None, *self._fits) or self._is_loaded:
            return self._cataloguer_for(self.positions)
        raise NotFitted(
            f"It was fitted for other positions than {self.positions}. Call `fit` again."
        )

    @property
    def labeller(self) -> Labeller:
        return self.cataloguer.labeller

    def predict_proba(self, X: Iterable[Any]) -> NDArray[np.float64]:
        """One row for each image, one column for each of `classes_`. NaN where it is set aside."""
        rows = []
        for p in self._predictions(X):
            if p.outcome in SET_ASIDE:
                rows.append([np.nan] * len(self.classes_))
            elif p.probabilities is None:
                raise ModelError("Labels that are read from replies have no probabilities.")
            else:
                rows.append([p.probabilities[str(name)] for name in self.classes_])
        return np.array(rows, dtype=np.float64).reshape(-1, len(self.classes_))

    def predict(self, X: Iterable[Any]) -> NDArray[Any]:
        """One of `classes_` for each image, or None where `classify` would give no class."""
        labels = [prediction.label for prediction in self._predictions(X)]
        classes = {str(name): name for name in self.classes_}
        kind = object if None in labels else self.classes_.dtype
        return np.array([classes.get(label or "") for label in labels], dtype=kind)

    def score(self, X: Iterable[Any], y: Iterable[Any], sample_weight: Any = None) -> float:
        """The share that is right. An image that gets no class counts as wrong."""
        are_right = [own == true for own, true in zip(self.predict(X), y, strict=True)]
        return float(np.average(are_right, weights=sample_weight))

    def vectors(self, X: Iterable[Any]) -> NDArray[np.float32]:
        """One row of unit length for each image, in the space of the model that decides."""
        plane = Reading().within(self.labeller.task.collection).image_plane
        return self.cataloguer.vectors([copy_of(image, plane) for image in _each(X)], {})

    def label(self, copies: Iterable[WorkingCopy]) -> list[Prediction]:
        """As `predict`, for images that have been read already."""
        cataloguer, copies = self.cataloguer, list(copies)
        if self.positions is None and not cataloguer.surveyor.is_rough:
            evidence = cataloguer.surveyor.survey.evidence_of_centring(copies[:TESTED], {})
            if evidence < 0 and ROUGH in self._fits:
                cataloguer = self._fits[ROUGH]
            elif evidence < CLEARLY_OFF:
                raise UsageError(
                    "These images do not have their hosts in the middle, as the labelled ones do.",
                    Advice("Fit it with {}.", "positions", ROUGH),
                )
        parts = (cataloguer.judge(list(map(Target, part)), {}) for part in batches(copies, BATCH))
        return [one.prediction for part in parts for one in part]

    @takes(ReadingOptions)
    def classify(
        self,
        *sources: InputSource,
        ray: Ray = None,
        purity: Mapping[str, float] | None = None,
        like: Like = None,
        hosts: InputSource = None,
        **reading: Any,
    ) -> Classification:
        """Label images, folders and tables without adding them, or else the collection's own items.

        Those are the unlabelled ones and the test images. A source or a `mosaic` may also be in
        memory: an array, an HDU or an astropy table. Labels in the sources are used only to report
        the error, beside the cheap baselines'. `purity` selects a sample of each class that it
        names. `like` gives each image a `likeness` to some examples: ids, tags, files or images.
        `hosts` is an optical or infrared catalogue, in which each galaxy's host is sought.
        Run again, it does only what is left.
        """
        run = self.stream(*sources, ray=ray, purity=purity, like=like, hosts=hosts, **reading)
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
        hosts: InputSource = None,
        **reading: Any,
    ) -> ClassificationRun:
        """As `classify`, for more images than memory holds: iterate over it, or `save` it."""
        options = Reading(**reading)
        inputs = Inputs(self.labeller.task.collection, sources, options, hosts)
        return self.labelling(inputs, ray, purity=purity, like=like)

    @takes(ReadingOptions)
    def check_inputs(
        self,
        collection: Collection,
        *sources: InputSource,
        out: str | Path | None = None,
        purity: Mapping[str, float] | None = None,
        like: Like = None,
        hosts: InputSource = None,
        **reading: Any,
    ) -> Inputs:
        """Find faults in the options, the sources and the file `out` before a long `fit`.

        Give the result to `fit_for`, and then to `labelling`.
        """
        check_options(self._options(), collection.domain)
        check_purity(purity or {}, list(collection.items.classes() or collection.domain.classes))
        file = Path(out) if out else None
        inputs = Inputs(collection, sources, Reading(**reading), hosts)
        inputs.protect(file)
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
        cataloguer = self._cataloguer_for(self._positions_of(inputs))
        cataloguer = replace(cataloguer, tests_centring=self.positions is None)
        scoring = with_scorers(cataloguer, like, inputs)
        return ClassificationRun(scoring, inputs, ray=ray, purity=purity or {})

    def need_of_images(self) -> str | None:
        """Why an export has to hold the labelled images, if it has. It fits as `export` does."""
        if self.positions is None and self.labeller.task.domain.isolated and not self._is_loaded:
            for positions in POSITIONS:
                self._cataloguer_for(positions)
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
        for cataloguer in self._fits.values():
            rehearse_for_any_survey(cataloguer)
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

    def _positions_of(self, inputs: Inputs) -> str:
        """`auto` can afford to doubt that files are centred, since it can turn to a finder."""
        has_a_choice = not getattr(self, "_is_loaded", False) or ROUGH in self._fits
        return self.positions or inputs.positions(is_wary=self.method == AUTO and has_a_choice)

    def _fit(self, collection: Collection, positions: str, ray: Ray) -> None:
        options = replace(self._options(), positions=positions)
        check_options(options, collection.domain)
        if ray:
            embed(collection, ray)
        warn_of_idle_settings(options)
        self._adopt({positions: fit_cataloguer(collection, options)})

    def _adopt(self, fits: portable.Fits) -> None:
        self._fits, self._is_loaded = fits, False
        labeller = next(iter(fits.values())).labeller
        self.choice_ = labeller.choice
        self.method_, self.classes_ = labeller.spec.name, np.array(labeller.task.classes)

    def _cataloguer_for(self, positions: str | None) -> Cataloguer:
        """The other kind of position than `fit` was for is fitted when a run first meets it."""
        if not hasattr(self, "method_"):
            raise NotFitted("Call `fit` first.")
        first = next(iter(self._fits.values()))
        task = first.labeller.task
        if positions is None or positions in self._fits:
            return self._fits[positions] if positions else first
        if self._is_loaded or not task.has_images:
            if ROUGH in self._fits:  # which finds a host in the middle too
                return self._fits[ROUGH]
            raise UsageError(
                "This model was stored for positions on the host. If these are, give "
                "--positions host. If not, fit it for rough ones before it is stored."
            )
        log.info("Fitting for %s positions.", "rough" if positions == ROUGH else "the hosts'")
        options = replace(self._options(), positions=positions, group=None)  # it is remembered
        check_options(options, task.domain)
        self._fits[positions] = fit_cataloguer(task.collection, options)
        return self._fits[positions]

    def _predictions(self, images: Iterable[Any]) -> list[Prediction]:
        """A blank image is set aside, where one that cannot be read is an error."""
        plane = Reading().within(self.labeller.task.collection).image_plane
        images, copies = _each(images), {}
        for number, image in enumerate(images):
            with suppress(BlankImage):
                copies[number] = copy_of(image, plane)
        judged = dict(zip(copies, self.label(copies.values()), strict=True))
        return [judged.get(n) or Prediction("", outcome=NO_DETECTION) for n in range(len(images))]


def _each(images: Iterable[Any]) -> list[Any]:
    is_stack = isinstance(images, np.ndarray) and images.ndim != 2
    is_one = isinstance(images, str | Path) or (is_in_memory(images) and not is_stack)
    return [images] if is_one or not isinstance(images, Iterable) else list(images)
