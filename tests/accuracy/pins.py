"""The scores of the bundled calls, which must not move unless a change means them to.

`python -m tests.accuracy.pins` renews those of the shipped models.
"""

import csv
import json
import tempfile
from pathlib import Path

from sayso import examples
from sayso.engine.catalog import SHIPPED
from sayso.evaluation.scoring import score
from sayso.evaluation.tables import write_table

PINS = Path(__file__).with_name("pins.json")
# Another processor rounds the networks' 8-bit activations a little differently.
TOLERANCE = 0.05

ENROLL = [
    *(("ana", examples.phrase("ana", take), "") for take in (1, 2, 3)),
    *(("ben", examples.phrase("ben", take), examples.PHRASE) for take in (1, 2, 3)),
    *(("dee", examples.digits("ana", said), said) for said in examples.ENROLMENT_DIGITS),
]
TRIALS = [
    *(
        (model, examples.phrase(voice, take), "")
        for take in (4, 5, 6)
        for model in examples.VOICES
        for voice in examples.VOICES
    ),
    *((voice, examples.wrong_phrase(voice), "") for voice in examples.VOICES),
    *(("dee", examples.digits("ana", said), said) for said in ("1864", "7302", "5957")),
    ("dee", examples.digits("ana", "1864"), "1834"),
    ("dee", examples.digits("ben", "1864"), "1864"),
]


def scores(model):
    """Each trial's speaker and text score. Learning is on, so that it is pinned too."""
    with tempfile.TemporaryDirectory() as folder:
        enroll, trials, output = (Path(folder, name) for name in ("enroll", "trials", "scores"))
        write_table(enroll, ["model", "audio", "text"], ENROLL)
        write_table(trials, ["model", "audio", "text"], TRIALS)
        score(enroll, trials, output, model=model, language="en", learn=True, jobs=1)
        rows = csv.DictReader(output.read_text().splitlines(), delimiter="\t")
        return [float(row[name]) for row in rows for name in ("speaker_score", "text_score")]


def pinned(name):
    return json.loads(PINS.read_text())[name]


if __name__ == "__main__":
    pins = json.loads(PINS.read_text()) | {name: scores(name) for name in SHIPPED}
    lines = (f"{json.dumps(name)}: {json.dumps(values)}" for name, values in pins.items())
    PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
