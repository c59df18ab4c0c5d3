import pytest

from sayso.errors import InvalidInput
from sayso.evaluation.lists import ListedModel, read_lists

ENROLL = ["pin,a,0123456789", "name,a,", "pin,b,9 8 7 6 5 4 3 2 1 0", "said,b,Open  Sesame"]


@pytest.fixture
def read(tmp_path):
    def read(trials, enroll=ENROLL):
        for name, rows in (("enroll.csv", enroll), ("trials.csv", trials)):
            (tmp_path / name).write_text("\n".join(["model,audio,text", *rows]))
        return read_lists(tmp_path / "enroll.csv", tmp_path / "trials.csv")

    for name in "abc":
        (tmp_path / name).touch()
    return read


def prompts(lists):
    return [lists.digits[code] for code in lists.prompts]


def test_lists_share_their_recordings(read, tmp_path):
    lists = read(["name,c,", "pin,./a,12", f"said,{tmp_path}/b,open sesame", "said,c,"])
    assert lists.enrolments == [
        ListedModel("pin", (0, 1), ("0123456789", "9876543210"), None),
        ListedModel("name", (0,), ("",), None),
        ListedModel("said", (1,), ("",), "open sesame"),
    ]
    assert lists.paths == [str(tmp_path / name) for name in "abc"]
    assert (lists.models.tolist(), lists.recordings.tolist()) == ([1, 0, 2, 2], [2, 0, 1, 2])
    assert prompts(lists) == ["", "12", "", ""]


@pytest.mark.parametrize("cell", ["0186", "0 1 8 6", "01-86", "'0186", '="0186"', "٠١٨٦"])
def test_a_prompt_keeps_its_leading_zero(read, cell):
    assert prompts(read([f"pin,a,{cell}"])) == ["0186"]


def test_a_zero_that_a_spreadsheet_dropped_is_noticed(read):
    with pytest.raises(InvalidInput, match=r"trials\.csv, row 3: .* write 0186, or 1 8 6"):
        read(["pin,a,1864", "pin,a,186", "pin,a,7302", "name,a,"])
    with pytest.raises(InvalidInput, match=r"enroll\.csv, row 2: .* write 0123456789"):
        read(["pin,a,12"], ["pin,a,123456789", "pin,b,5820473916", "pin,c,9371605284"])


@pytest.mark.parametrize(
    "cells", [["1864", "186", "0730"], ["1864", "1 8 6", "7302"], ["18", "186", "1864", "730"]]
)
def test_prompts_may_differ_in_length(read, cells):
    assert prompts(read([f"pin,a,{cell}" for cell in cells])) == [c.replace(" ", "") for c in cells]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("nobody,a,", "model: 'nobody' is not in .*enroll.csv"),
        ("name,gone,", "audio: no such file"),
        (f"name,{'x' * 5000},", "audio: no such file"),
        ("name,,", "audio: this cell is empty"),
        ("pin,a,", "text: 'pin' is a digits model"),
        ("name,a,1864", "text: 'name' is a pass-phrase model"),
        ("name,a,target", "text: 'name' is a pass-phrase model"),
        ("pin,a,1864.0", "text: expected 1 to 40 digits"),
        ("pin,a,1.23E+09", "text: expected 1 to 40 digits"),
    ],
    ids=range(9),
)
def test_a_faulty_trial_is_named(read, row, message):
    with pytest.raises(InvalidInput, match=rf"trials\.csv, row 3: {message}"):
        read(["name,a,", row])


def test_a_model_has_one_kind_of_password(read):
    with pytest.raises(InvalidInput, match=r"enroll\.csv, row 6: text: '' does not go with"):
        read(["name,a,"], [*ENROLL, "pin,c,"])
