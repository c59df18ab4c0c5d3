import pytest

from sayso.errors import InvalidInput
from sayso.words.password import Password
from sayso.words.pronounce import make_password


def test_a_phrase_in_a_built_in_language_is_one_word_of_phones():
    password = make_password("phrase", " No  way ", "en-GB")
    assert password == Password("phrase", "No way", "en", (("N", "OW", "W", "EY"),))


@pytest.mark.parametrize(("language", "two"), [("en", ("T", "UW")), ("ES", ("D", "OW", "S"))])
def test_digits_are_ten_words(language, two):
    phones = make_password("digits", language=language).phones
    assert len(set(phones)) == 10
    assert phones[2] == two


@pytest.mark.parametrize(
    ("kind", "phrase", "language"),
    [
        ("phrase", None, None),
        ("phrase", None, "en"),
        ("phrase", "open sesame", None),
        ("phrase", "افتح يا سمسم", "ar"),
        ("digits", None, None),
        ("digits", None, "ar"),
    ],
)
def test_without_both_words_and_a_lexicon_there_are_no_phones(kind, phrase, language):
    assert make_password(kind, phrase, language) == Password(kind, phrase, language)


def test_a_file_may_respell_one_digit(tmp_path):
    (path := tmp_path / "lexicon.txt").write_text("0 OW\n")
    assert make_password("digits", None, "en", path).phones[:2] == (("OW",), ("W", "AH", "N"))
    with pytest.raises(InvalidInput, match="no pronunciation for '1'"):
        make_password("digits", lexicon=path)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("digits", "open sesame"), "not both"),
        (("phrase", "la " * 100), "at most"),
        (("phrase", None, None, "lexicon.txt"), "needs the text"),
    ],
)
def test_contradictions_are_errors(arguments, cause):
    with pytest.raises(InvalidInput, match=cause):
        make_password(*arguments)
