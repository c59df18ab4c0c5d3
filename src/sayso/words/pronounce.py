"""From what a user says of a password (its kind, text and language) to its phones."""

from pathlib import Path

from sayso.errors import InvalidInput
from sayso.lexicon import language_code, lexicon_for, read_lexicon
from sayso.words.password import DIGITS, Password, PasswordKind

MAX_PHRASE_LENGTH = 200  # characters: more than can be said in one call


def make_password(
    kind: PasswordKind,
    phrase: str | None = None,
    language: str | None = None,
    lexicon: Path | None = None,
) -> Password:
    """A password with phones if its words and a lexicon are both known, and otherwise without.

    The file `lexicon` counts before the built-in lexicon of `language`.
    """
    phrase = " ".join((phrase or "").split()) or None
    language = language_code(language) if language else None
    if kind == "free" and (phrase or lexicon):
        raise InvalidInput("free speech has no set words, and so no phrase or lexicon")
    if phrase and kind == "digits":
        raise InvalidInput("a password is a phrase or digits, not both")
    if phrase and len(phrase) > MAX_PHRASE_LENGTH:
        raise InvalidInput(f"a phrase may have at most {MAX_PHRASE_LENGTH} characters")

    words = list(DIGITS) if kind == "digits" else [phrase] if phrase else []
    known = lexicon_for(language) if language else None
    if lexicon:
        if not words:
            raise InvalidInput(f"{lexicon}: a lexicon needs the text of the phrase, or digits")
        known = read_lexicon(lexicon, base=known)
    phones = tuple(map(known.pronounce, words)) if known else ()
    return Password(kind, phrase, language, phones)
