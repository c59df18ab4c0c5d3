"""What can be checked of deploy/ without a container engine or systemd."""

import os
import re
import subprocess
import sys
from pathlib import Path

from sayso import Registry
from sayso.server.switchboard import LINGER, PROMPT_TIME
from sayso.store.calls import LONGEST_CALL
from tests.encoders import write_encoder

DEPLOY = Path(__file__).parents[1] / "deploy"


def test_the_entry_point_adds_the_encoder_once(tmp_path):
    settings = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "SAYSO_ENCODER_FILE": write_encoder(tmp_path / "encoder.onnx"),
    }
    for _ in range(2):
        command = [DEPLOY / "entrypoint.sh", "serve", "--help"]
        assert b"--audiosocket-port" in subprocess.check_output(command, env=os.environ | settings)
    with Registry() as registry:
        assert registry.encoder().source == "encoder.onnx"
        assert [event.action for event in registry.history()] == ["encoder"]


def test_supervisors_wait_for_the_longest_drain():
    for file, setting in [("sayso.service", "TimeoutStopSec="), ("compose.yaml", "grace_period: ")]:
        seconds = int(re.search(rf"{setting}(\d+)", (DEPLOY / file).read_text())[1])
        assert seconds > PROMPT_TIME + LONGEST_CALL + LINGER
