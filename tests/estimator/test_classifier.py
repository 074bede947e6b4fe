import math

import numpy as np
import pytest
from astropy.io import fits
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

import morelli
from morelli import Classifier
from morelli.classify.examples import Example, Examples
from morelli.classify.labeller import Labeller
from morelli.classify.methods.vote import Vote
from morelli.classify.registry import OWN
from morelli.classify.task import Query
from morelli.errors import InputError, UsageError
from morelli.images import read_image
from tests.fakes import COLOURS, colour_of, copying, pictures, scripted, seeing, speckled


@pytest.mark.slow
@pytest.mark.parametrize("method", [name for name, spec in OWN.items() if not spec.is_tuned])
def test_each_method_keeps_scikit_learns_contract(survey, new, method, art, write):
    answers = ", ".join(f'{colour} = "{colour}"' for colour in COLOURS)
    question = f'[[prompts.features]]\nquestion = "Colour?"\nanswers = {{ {answers} }}\n'
    domain = write("asking.toml", art.read_text(encoding="utf-8") + question)
    survey = morelli.Collection(survey.path, domain)
    classifier = Classifier(method, k=3, model=seeing())
    assert clone(Classifier(method, k=3)).get_params()["k"] == 3
    probabilities = classifier.fit(survey).predict_proba(new)
    assert list(classifier.classes_) == ["blue", "green", "red"]
    assert probabilities.sum(axis=1) == pytest.approx([1, 1, 1])
    assert tuple(classifier.predict(new)) == COLOURS
    assert len(survey.items) == 12


@pytest.mark.parametrize("order", ["nearest-first", "nearest-last"])
def test_knn_shows_each_example_beside_its_label_in_the_order_asked(survey, new, order):
    model = seeing()
    (prediction,) = (
        Classifier("knn", model=model, order=order).fit(survey).classify(new[0]).predictions
    )
    (prompt,) = model.backend.scored
    assert [message.role for message in prompt] == ["system", *["user", "assistant"] * 5, "user"]
    shown = pictures(prompt)[:-1]
    assert [colour_of(p) for p in shown] == [message.parts[0] for message in prompt[2::2]]
    nearest = shown[0 if order == "nearest-first" else -1]
    assert nearest.image.tobytes() == survey.image(prediction.examples[0]).tobytes()
    assert prediction.probabilities["red"] == pytest.approx(1 / (1 + 2 * math.exp(-2)))


def test_an_image_is_never_its_own_example_under_any_name(survey, write, caplog):
    twin = write("twin.bmp", speckled("red", 0))
    (prediction,) = Classifier("probe").fit(survey).classify(twin).predictions
    assert "0" not in prediction.examples
    assert len(prediction.examples) == 5
    assert "also among the labelled" in caplog.text


def test_a_tied_vote_goes_to_the_nearest():
    members = [Example("1", "a", ""), Example("2", "b", "")]
    vote = Vote(Examples(members, np.eye(2, dtype=np.float32)))
    queries = [Query(None, np.array(vector)) for vector in ([0.6, 0.8], [0.8, 0.6])]
    assert [verdict.label for verdict in vote.judge(queries)] == ["b", "a"]


def test_source_labels_only_score_and_a_broken_image_counts_as_wrong(survey, new, write):
    write("new/bad.png", "x")
    rows = "id,image,label\n=a,red.png,RED\nb,green.png,blue\nc,bad.png,red\n"
    result = Classifier("vote", k=3, calibrate=False).fit(survey).classify(write("new/t.csv", rows))
    assert [p.label for p in result.predictions] == ["red", "green", None]
    assert (result.performance.rate.wrong, result.performance.rate.total) == (2, 3)
    assert list(result.performance.baselines) == ["majority", "probe"]
    assert len(result.skipped) == 1
    result.save(out := write("out.csv", ""))
    assert out.read_text().splitlines()[1].startswith("'=a,red,0.0476,0.0476,0.9048,false,")


@pytest.mark.slow
def test_without_sources_the_unlabelled_items_are_labelled(survey, new):
    morelli.add(survey, *new)
    predictions = Classifier().fit(survey).classify().predictions
    assert {p.id: p.label for p in predictions} == {colour: colour for colour in COLOURS}


def test_too_few_labels_are_counted_in_the_message(collection, write):
    write("known/red/1.png", speckled("red"))
    morelli.add(collection, write("known/blue/2.png", speckled("blue")).parents[1])
    with pytest.raises(InputError, match=r"1 of blue, 1 of red"):
        Classifier("probe").fit(collection)


def test_it_fits_on_paths_with_any_labels_and_cross_validates(write, art):
    files = [write(f"{n}.png", speckled(("red", "blue")[n % 2], n)) for n in range(12)]
    labels, classifier = [10, 9] * 6, Classifier("knn", k=1, model=copying(), domain=art)
    with pytest.raises(NotFittedError):
        classifier.predict(files)
    assert cross_val_score(classifier, files, labels, cv=2).tolist() == [1, 1]
    assert classifier.fit(files[2:], labels[2:]).classes_.tolist() == [9, 10]
    assert classifier.predict_proba(files[:2]).argmax(1).tolist() == [1, 0]


@pytest.mark.slow
def test_other_proportions_move_the_odds_by_bayes_rule(survey, new):
    expected = {"red": 1, "green": 1, "blue": 18}
    plain, shifted = (
        Classifier("text", model=seeing(), **options).fit(survey).predict_proba(new[:1])[0]
        for options in ({"calibrate": True}, {"proportions": expected})
    )
    odds = plain * [18, 1, 1]
    assert shifted == pytest.approx(odds / odds.sum(), abs=1e-6)
    with pytest.raises(UsageError, match="each of blue, green, red"):
        Classifier(proportions={"red": 1}).fit(survey)


def test_calibration_takes_off_a_bias_that_held_out_labels_show(survey, new):
    def rate(prompt, label):
        return -9 + 6 * (label == "blue") + 2 * (colour_of(pictures(prompt)[-1]) == label)

    def labels(**options):
        return tuple(
            Classifier("text", model=scripted(rate=rate), **options).fit(survey).predict(new)
        )

    assert labels() == ("blue",) * 3
    assert labels(calibrate=True) == COLOURS


def test_too_few_labels_for_the_level_make_every_class_a_candidate(survey, new, caplog):
    (prediction,) = Classifier("probe").fit(survey).classify(new[0]).predictions
    assert (prediction.unsure, prediction.candidates) == (True, ("blue", "green", "red"))
    assert "9 held-out images of it, or 14 labels" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("form", [lambda image: image, np.array, lambda i: np.array(i) / 255])
def test_images_in_memory_get_the_labels_of_their_files(survey, new, art, form):
    images = [form(Image.open(file)) for file in new]
    fitted = Classifier("probe").fit(survey)
    assert fitted.predict_proba(images) == pytest.approx(fitted.predict_proba(new))
    known = (form(speckled(colour, seed)) for seed, colour in enumerate(COLOURS * 4))
    alone = Classifier("vote", k=3, domain=art).fit(known, iter(COLOURS * 4))
    assert tuple(alone.predict(images)) == COLOURS


def test_a_list_of_files_is_a_source_and_anything_else_is_explained(survey, new):
    fitted = Classifier("probe").fit(survey)
    assert tuple(p.label for p in fitted.classify(new).predictions) == COLOURS
    with pytest.raises(UsageError, match="a file or a folder"):
        fitted.classify(3)
    with pytest.raises(UsageError, match="no image"):
        fitted.predict([3])


@pytest.mark.real
def test_with_no_labels_at_all_the_domains_classes_are_predicted(new, write):
    domain = write("d.toml", 'name = "c"\nclasses = {red = "r", green = "g", blue = "b"}')
    fitted = Classifier("text", model=seeing(), domain=domain).fit([], [])
    assert tuple(fitted.predict(new)) == COLOURS


def test_a_table_of_ids_tests_the_collections_own_unlabelled_images(survey, new, write, tmp_path):
    morelli.add(survey, new)
    table = write("truth.csv", "id,label\nred,red\nblue,green\nlost,red\n")
    result = Classifier("probe").fit(survey).classify(table)
    assert [(p.label, p.truth) for p in result.predictions] == [
        ("red", "red"),
        ("blue", "green"),
        (None, "red"),
    ]
    assert result.predictions[2].warnings == ("it has no image.",)
    assert "listed as green" in result._repr_html_()
    assert "cannot be ruled out at the 90% level" in result._repr_html_()
    assert "cannot be ruled out at the 90% level" in result.notes[0]

    result.save(tmp_path / "a.fits")
    header, rows = fits.getheader(tmp_path / "a.fits", 1), fits.getdata(tmp_path / "a.fits")
    assert (header["METHOD"], int(header["RUN"])) == ("probe", survey.runs.all()[0].id)
    assert list(rows["truth"]) == ["red", "green", "red"]
    result.save(tmp_path / "a.vot")
    assert 'name="METHOD" value="probe"' in (tmp_path / "a.vot").read_text()


def test_an_image_at_another_frequency_is_warned_of(collection, write, tmp_path):
    def sky(name, hertz, seed):
        pixels = np.random.default_rng(seed).normal(size=(16, 16))
        fits.writeto(file := write(name, b""), pixels, fits.Header({"RESTFRQ": hertz}))
        return file

    known = [sky(f"known/{'ab'[n % 2]}/{n}.fits", 1.4e9, n) for n in range(4)]
    morelli.add(collection, known[0].parents[1])
    (low,) = Classifier("vote").fit(collection).classify(sky("low.fits", 1.44e8, 9)).predictions
    assert "frequency of 144 MHz, against the labels' 1400 MHz" in low.warnings


def test_images_that_the_model_has_learned_count_in_no_error(survey, write, new, monkeypatch):
    learned = read_image(new[0]).digest
    monkeypatch.setattr(Labeller, "has_learned", lambda _, copy: copy.digest == learned)
    table = write("t.csv", "image,label\n" + "".join(f"{file},{file.stem}\n" for file in new))
    result = Classifier("vote").fit(survey).classify(table)
    assert (len(result.predictions), result.performance.rate.total) == (3, 2)


def test_nothing_is_sure_where_no_label_can_be_held_out(survey, write, new):
    rows = "".join(f"{item.id},{item.label}\n" for item in survey.items)
    morelli.add(survey, write("t.csv", f"id,night\n{rows}"))
    found = Classifier("vote", k=3, group="night").fit(survey).classify(*new).predictions
    assert [(p.label, p.unsure) for p in found] == [(file.stem, True) for file in new]
