import pytest

from sayso.errors import InvalidInput
from sayso.lexicon import UnknownWord, lexicon_for, read_lexicon


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "lexicon.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        "josé HH OW Z EY\n",
        "\ufeffJOSÉ\tHH OW0 Z EY1\r\n\r\n",
        "Jose\u0301   hh ow0 z ey1",
        ";;; CMUdict\n# names\nJOSÉ  HH OW0 Z EY1 # Spanish\nJOSÉ(2)  JH OW1 Z\n",
        "josé HH OW Z EY\njosé JH OW Z\n",
        "josé\t1.0\tHH OW Z EY\n",
        "josé\tHH\tOW\tZ\tEY\n",
        "<unk> spn\njosé HH OW0 Z EY1\n",
    ],
)
def test_forms_of_one_entry(saved, content):
    assert read_lexicon(saved(content)).pronounce("¡José!") == ("HH", "OW", "Z", "EY")


def test_other_phone_sets_keep_their_case_and_tones(saved):
    lexicon = read_lexicon(saved("上海 sh ang4 h ai3\n0 l ing2\nनमस्ते n a m a s t e\n"))
    assert lexicon.pronounce("上海, 0") == ("sh", "ang4", "h", "ai3", "l", "ing2")
    assert lexicon.pronounce("नमस्ते!") == tuple("namaste")


def test_a_file_counts_before_its_base(saved):
    path = saved("siobhan SH IH V AO N\n")
    assert " ".join(read_lexicon(path, lexicon_for("en")).pronounce("I, Siobhan")) == (
        "AY SH IH V AO N"
    )
    with pytest.raises(UnknownWord, match=r"lexicon\.txt has no pronunciation for 'i'"):
        read_lexicon(path).pronounce("I, Siobhan")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("no N OW\nyes\n", "line 2"),
        ("no,N OW\n", "line 1"),
        ('"no"\t"N OW"\n', "line 1"),
        ("no\tN OW\ta remark\n", "line 1"),
        (bytes(range(256)), "UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(saved, content, cause):
    with pytest.raises(InvalidInput, match=rf"lexicon\.txt.*{cause}"):
        read_lexicon(saved(content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidInput, match=r"absent\.txt: No such file"):
        read_lexicon(tmp_path / "absent.txt")


@pytest.mark.parametrize(
    ("corpus", "word", "phones"),
    [("train-an4", "and", "AE N D"), ("train-learners", "able", "EY B L"), ("dev-zh", "5", "z o")],
)
def test_the_corpora_lexicons(shared, corpus, word, phones):
    lexicon = read_lexicon(shared / "speech" / corpus / "lexicon.txt")
    assert " ".join(lexicon.pronounce(word)).startswith(phones)
