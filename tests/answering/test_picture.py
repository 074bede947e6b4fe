import numpy as np
import pytest
from PIL import Image, ImageOps

import morelli
from morelli.answering.subject import find_subject
from morelli.errors import InputError, UsageError
from morelli.images.regions import Region
from tests.fakes import colour_of, pictures, scripted, words


def test_a_region_is_in_pixels_or_in_fractions():
    image = Image.new("RGB", (200, 100))
    assert Region.parse("10,20,30,40").cut(image).size == (30, 40)
    assert Region.parse([0.5, 0, 0.5, 1]).cut(image).size == (100, 100)
    assert Region.parse("150,50,500,500").cut(image).size == (50, 50)
    with pytest.raises(InputError, match="200 by 100"):
        Region.parse("200,0,5,5").cut(image)


@pytest.mark.parametrize("given", ["1,2,3", "a,b,c,d", "0,0,0,5", "-1,0,5,5", "nan,0,5,5", ""])
def test_a_faulty_region_is_refused(given):
    with pytest.raises(UsageError, match="X,Y,W,H"):
        Region.parse(given)


def blotched(seed):
    coarse = np.random.default_rng(seed).integers(0, 255, (30, 40, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize((400, 300), Image.Resampling.BICUBIC)


def photographed(image):
    framed = ImageOps.expand(image, 80, fill="tan").rotate(7, Image.Resampling.BICUBIC)
    return framed.point(lambda value: 0.7 * value + 20).resize((700, 520))


@pytest.mark.slow
def test_a_photograph_of_a_work_stands_for_it_and_another_does_not(collection, write):
    for seed in range(3):
        write(f"{seed}.png", blotched(seed))
    table = "id,image,title\n" + "".join(f"w{n},{n}.png,Work {n}\n" for n in range(3))
    morelli.add(collection, write("t.csv", table))
    known = find_subject(collection, write("visit/a.jpg", photographed(blotched(1))))
    assert (known.item.title, known.stored) == ("Work 1", True)
    assert known.recognition == "a.jpg looks like item w1, whose record is used."
    version = blotched(1)
    version.paste(blotched(8).crop((0, 0, 150, 300)))
    other = find_subject(collection, write("visit/d.jpg", photographed(version)))
    assert (other.item.title, other.stored) == (None, False)
    assert other.recognition.startswith("d.jpg resembles item w1 but differs")
    unknown = find_subject(collection, write("visit/b.jpg", photographed(blotched(9))))
    assert (unknown.item.id, unknown.stored) == ("b.jpg", False)
    described = find_subject(collection, write("visit/c.png", blotched(1)), {"title": "Mine"})
    assert described.item.title == "Mine"


@pytest.mark.real
def test_the_visitors_own_question_goes_to_the_picture_without_the_record(gallery):
    model = scripted(
        lambda prompt, _: "3." if "brief" in words(prompt) else "There are three men.",
        lambda prompt, word: -0.1,
    )
    answer = morelli.ask(gallery, "ship", "How many people are there?", model=model)
    assert answer.answer.startswith("There are three men. [E1]")
    assert [(step.basis, step.support) for step in answer.steps] == [("image", "unchecked")]
    assert words(model.backend.written[0]) == "How many people are there?"


@pytest.mark.real
@pytest.mark.parametrize(
    ("score", "expected"), [(-0.1, "He is holding a newspaper."), (-2, "The sources do not say.")]
)
def test_a_doubtful_sighting_gets_a_closer_look_and_is_given_only_if_that_is_sure(
    gallery, write, score, expected
):
    def see(prompt, decoding):
        if "brief" not in words(prompt):
            return "He is holding a book."
        return "Newspaper." if pictures(prompt)[0].size == 1024 else "Box."

    model = scripted(see, lambda prompt, word: score)
    file = write("large.png", Image.new("RGB", (600, 400)))
    assert morelli.ask(gallery, file, "What is he holding?", model=model).steps[0].text == expected


@pytest.mark.real
def test_a_yes_or_no_that_no_picture_can_give_is_not_guessed(gallery):
    model = scripted(rate=lambda prompt, word: -1 if word == "Yes" else -9)
    assert morelli.ask(gallery, "ship", "Is there a tax on it?", model=model).abstained


@pytest.mark.real
def test_a_yes_or_a_no_comes_first(gallery):
    model = scripted(rate=lambda prompt, word: -1 if word == "No" else -5)
    answer = morelli.ask(gallery, "ship", "Is he wearing a hat?", model=model)
    assert answer.steps[0].text == "No. He is not wearing a hat."


@pytest.mark.real
def test_a_thing_that_is_not_in_the_picture_is_not_described(gallery):
    model = scripted(lambda *_: "The cat is black.", lambda _, word: -1 if word == "No" else -6)
    answer = morelli.ask(gallery, "ship", "What colour is the cat?", model=model)
    assert answer.answer == "The model sees no cat in the picture. [E1]"


@pytest.mark.real
def test_a_thing_that_only_says_where_to_look_is_not_doubted(gallery):
    model = scripted(lambda *_: "A jug stands there.", lambda _, word: -6 if word == "Yes" else 0)
    answer = morelli.ask(gallery, "ship", "What is that on the table?", model=model)
    assert answer.steps[0].text == "A jug stands there."


@pytest.mark.real
@pytest.mark.parametrize(
    ("sentence", "phrase", "expected"),
    [
        ("There is no mention of people in the image.", "Two.", "two"),
        ("There are no people.", "0", "there are no people."),
        ("It cannot be determined.", "None.", "cannot tell from the picture"),
    ],
)
def test_a_refusal_is_never_given_as_what_the_model_sees(gallery, sentence, phrase, expected):
    def reply(prompt, decoding):
        return phrase if "very brief" in words(prompt) else sentence

    model = scripted(reply, lambda _, word: -6 if word == "No" else 0)
    answer = morelli.ask(gallery, "ship", "How many people are there?", model=model).answer.lower()
    assert expected in answer
    assert "mention" not in answer


@pytest.mark.real
def test_a_region_is_all_that_the_model_sees(gallery, write):
    halves = Image.new("RGB", (64, 32), "red")
    halves.paste("green", (32, 0, 64, 32))
    model = scripted(lambda prompt, _: f"It is {colour_of(pictures(prompt)[0])}.", lambda *_: 0)
    file = write("halves.png", halves)
    for region, colour in (("0,0,32,32", "red"), ((0.5, 0, 0.5, 1), "green")):
        answer = morelli.ask(gallery, file, "What is this?", region=region, model=model)
        assert answer.steps[0].text == f"It is {colour}."


@pytest.mark.real
@pytest.mark.parametrize(
    ("sentence", "chance", "looks_closer"),
    [
        ("A book.", 0.6, False),
        ("A book.", 0.45, True),
        ("A box.", 0.9, True),
    ],
)
def test_only_a_likely_answer_that_was_given_twice_needs_no_closer_look(
    gallery, write, sentence, chance, looks_closer
):
    model = scripted(
        lambda prompt, _: "Book." if "brief" in words(prompt) else sentence,
        lambda prompt, word: np.log(chance),
    )
    file = write("large.png", Image.new("RGB", (600, 400)))
    assert "book" in morelli.ask(gallery, file, "What is he holding?", model=model).steps[0].text
    sizes = {pictures(prompt)[0].size for prompt in model.backend.written}
    assert (1024 in sizes) == looks_closer
