import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from sayso import Result
from sayso.server.call_shapes import CreatedCall, EnrolmentOutcome, NewCall
from sayso.server.problems import Problem
from tests.needs import need

FOLDER = Path(__file__).parents[2] / "examples"


def test_the_curl_example(admin):
    need(shutil.which("curl"), "curl is not installed")
    settings = {"SAYSO_URL": str(admin.base_url), "SAYSO_API_KEY": admin.key}
    output = subprocess.check_output([FOLDER / "curl.sh"], env=os.environ | settings, text=True)
    replies = [json.loads(line) for line in output.splitlines() if line]
    assert [reply["decision"] for reply in replies[-2:]] == ["accept", "reject"]


def test_the_dialplan_uses_only_fields_that_the_server_has():
    """benchmarks/asterisk.py runs it. This keeps it in step where there is no Asterisk."""
    plan = re.sub(";.*", "", (FOLDER / "asterisk.conf").read_text())
    nested = {"result": Result, "problem": Problem, "enrolment": EnrolmentOutcome}
    told = {f"{name}_{field}" for name, shape in nested.items() for field in shape.__annotations__}
    read = set(re.findall(r"HASH\(SAYSO,(\w+)\)", plan))
    sent = set(re.findall(r"[(=&]([a-z_]+)=(?:\$\{URI|enroll|0123|\$\{follows)", plan))
    assert {"token", "result_decision"} < read <= told | CreatedCall.model_fields.keys()
    assert {"profile", "follows", "stop_keys"} < sent <= NewCall.model_fields.keys()


@pytest.mark.parametrize("trap", [r"\\", "JSON_DECODE", r"n,Set\(.*(Bearer|FILE\()", "httpheader"])
def test_the_dialplan_avoids_what_goes_wrong_in_asterisk(trap):
    """CURL() sends backslashes, a null crashes old versions, Set() is logged, and headers stay."""
    assert not re.search(trap, re.sub(";.*", "", (FOLDER / "asterisk.conf").read_text()))


def test_the_freeswitch_commands_stop_each_stream_that_they_start():
    guide = (FOLDER.parent / "docs/telephony.md").read_text()
    assert re.findall(r"^uuid_audio_stream \w+ (\w+)", guide, re.MULTILINE) == ["start", "stop"]
