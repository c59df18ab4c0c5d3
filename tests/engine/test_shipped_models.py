"""The rules on real voiceprints, whatever their exact scores."""

import pytest

from sayso import examples
from sayso.archive import pack, unpack
from sayso.engine.agreement import check_agreement
from sayso.engine.catalog import SHIPPED, load_model
from sayso.engine.model import Voiceprint
from sayso.policy.enrolment import RefusedEnrolment
from sayso.words.password import Password, Take
from tests.scoring import enrol_ana, features, judged, phrases

NAMES = ["a.wav", "b.wav", "c.wav"]


def take_of(model, path, digits=""):
    return Take(features(model, path), digits)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_cached_voiceprint_equals_one_rebuilt_from_its_takes(name):
    model = load_model(name)
    cached = rebuilt = fresh = enrol_ana(model)
    for take in phrases(model, 4, 5):
        stored = {
            name: unpack(scorer.stored_type, pack(cached.templates[name]))
            for name, scorer in model.scorers.items()
        }
        cached = judged(model, Voiceprint(stored), take.data, learn=True).learned
        rebuilt = model.adapt(rebuilt, take)
    assert pack(cached.templates) == pack(rebuilt.templates) != pack(fresh.templates)


def test_a_take_of_other_words_is_named():
    model = load_model()
    takes = phrases(model, 1, 2, 3)
    check_agreement(model, Password(), takes, NAMES)
    takes[1] = take_of(model, examples.wrong_phrase("ana"))
    with pytest.raises(RefusedEnrolment, match=r"^b\.wav"):
        check_agreement(model, Password(), takes, NAMES)


def test_digits_may_come_in_any_order_but_must_be_the_ones_declared():
    model, password = load_model(), Password("digits")
    takes = [take_of(model, examples.digits("ana", d), d) for d in examples.ENROLMENT_DIGITS]
    check_agreement(model, password, takes[:2], NAMES[:2])
    check_agreement(model, password, takes, NAMES)
    takes[2] = Take(takes[2].data, takes[2].digits[::-1])
    with pytest.raises(RefusedEnrolment, match=r"^c\.wav"):
        check_agreement(model, password, takes, NAMES)
