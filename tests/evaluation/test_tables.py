import csv
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayso.errors import InvalidInput
from sayso.evaluation.tables import read_table, write_table

CLEAN = "model\taudio\ttext\nana\ta.wav\t0123\nben\tb.wav\t\n"


def cells(path):
    table = read_table(path, ("model", "audio"))
    return {name: list(column) for name, column in table.columns.items()}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "list.tsv").write_bytes(text.encode(encoding))
        return tmp_path / "list.tsv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\t", ","),
        CLEAN.replace("\t", "; "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\t\t\n"),
        CLEAN.replace("\n", "\n\n\t \t\n"),
        CLEAN.replace("\t\n", ""),
        CLEAN.replace("model\taudio", " Model \tAUDIO"),
        CLEAN.replace("ben", "model\taudio\ttext\nben"),
        "\ufeff" + CLEAN,
        CLEAN.replace("\t", "   "),
        "Each model with its audio\n" + CLEAN,
        "Trials of May, by model\n\n" + CLEAN,
        '"model", "audio", "text"\n"ana", "a.wav", "0123"\n"ben", "b.wav", ""\n',
        "text\tmodel\taudio\n0123\tana\ta.wav\n\tben\tb.wav\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, text):
    expected = {"model": ["ana", "ben"], "audio": ["a.wav", "b.wav"], "text": ["0123", ""]}
    assert cells(saved(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no 'model' column"),
        ("model,file\nana,a.wav\n", "no 'audio' column"),
        ("model,audio\n", "no rows under the header"),
        ("model,audio,Audio\n", "row 1: two columns are called 'audio'"),
        ("model,audio\n\nana,a,b.wav\n", "row 3: 3 cells, but 2 columns"),
        ('model,audio\nana,"a.wav\nben,b.wav\n', "row 2: a quotation mark"),
        ('model,audio\nana,"a.wav\nben,b.wav"\n', "row 2: a quotation mark .* hides the rows"),
        ("".join(map(chr, range(256))), "not text in a known encoding"),
    ],
)
def test_a_fault_is_named(saved, text, message):
    with pytest.raises(InvalidInput, match=rf"list\.tsv.*{message}"):
        cells(saved(text, "latin-1"))


def test_a_spreadsheet_runs_nothing_and_keeps_numbers(tmp_path):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "'=1"]
    write_table(tmp_path / "t.csv", ["=title"], [[cell] for cell in [*risky, -1.5, "-2e-3", "a=b"]])
    with (tmp_path / "t.csv").open(newline="") as file:
        written = [cell for (cell,) in csv.reader(file)]
    assert written == ["'=title", *(f"'{cell}" for cell in risky), "-1.5", "-2e-3", "a=b"]


@settings(derandomize=True, deadline=None)
@given(st.text("=+-@'\",;\t 1aé").map(str.strip), st.sampled_from(["t.csv", "t.tsv"]))
def test_what_is_written_reads_back(tmp_path_factory, cell, name):
    path = tmp_path_factory.getbasetemp() / name
    write_table(path, ["model", "audio"], [[cell, "a.wav"]])
    assert cells(path)["model"] == [cell]


def test_a_failed_write_leaves_the_old_file(saved):
    def rows():
        yield ["ana"]
        raise KeyboardInterrupt

    path = saved(CLEAN)
    with pytest.raises(KeyboardInterrupt):
        write_table(path, ["model"], rows())
    assert (path.read_text(), list(path.parent.iterdir())) == (CLEAN, [path])


def test_a_private_file_stays_private(saved):
    path = saved(CLEAN)
    path.chmod(0o600)
    write_table(path, ["model"], [["ana"]])
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_table(tmp_path / "pipe", ["model"], [["ana"]])
        assert reader.read() == "model\nana\n"


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *(("Zoë 王", encoding) for encoding in ("utf-8", "utf-16", "utf-16-le", "utf-16-be")),
        *((name, "cp1252") for name in ("José", "Núñez", "Françoise", "Søren", "João", "Müller")),
        ("Дмитрий", "cp1251"),
        ("محمد", "cp1256"),
    ],
)
def test_unicode_and_windows_code_pages_are_read(saved, name, encoding):
    assert cells(saved(f"model,audio\r\n{name},a.wav\r\n", encoding))["model"] == [name]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(saved, encoding):
    text = "model,audio\n" + "ana,a.wav\n" * 25_000 + "Núñez,b.wav\n"
    assert cells(saved(text, encoding))["model"][-1] == "Núñez"


def test_redirected_output_is_added_to_and_not_replaced(saved):
    path = saved("earlier\n")
    with path.open("a") as log:
        write_table(Path(f"/dev/fd/{log.fileno()}"), ["model"], [["ana"]])
        log.write("later\n")
    assert path.read_text() == "earlier\nmodel\nana\nlater\n"
