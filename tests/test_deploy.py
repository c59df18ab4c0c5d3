"""What can be checked of deploy/ without a container engine or systemd."""

import re
from pathlib import Path

from sayso.server.switchboard import LINGER, PROMPT_TIME
from sayso.store.calls import LONGEST_CALL

DEPLOY = Path(__file__).parents[1] / "deploy"


def test_supervisors_wait_for_the_longest_drain():
    for file, setting in [("sayso.service", "TimeoutStopSec="), ("compose.yaml", "grace_period: ")]:
        seconds = int(re.search(rf"{setting}(\d+)", (DEPLOY / file).read_text())[1])
        assert seconds > PROMPT_TIME + LONGEST_CALL + LINGER
