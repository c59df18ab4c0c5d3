"""One pass in Firefox, which records Ogg where Chromium records WebM.

Playwright needs a Firefox of its own, so this drives the installed one by WebDriver BiDi.
"""

import itertools
import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest
from websockets.sync.client import connect

from tests.needs import need
from tests.server.page.callers import OWNER
from tests.server.serving import free_port, wait_until

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PREFERENCES = """
user_pref("network.dns.disabled", true);
user_pref("media.navigator.permission.disabled", true);
user_pref("media.autoplay.default", 0);
"""
NOTE_THE_FORMAT = """const send = fetch;
window.fetch = (url, options) => {
    window.format ??= options.body?.get("audio").type;
    return send(url, options);
}"""


class Firefox:
    def __init__(self, connection):
        self._connection, self._ids = connection, itertools.count()
        self._send("session.new", capabilities={})
        self._tab = {"context": self._send("browsingContext.getTree")["contexts"][0]["context"]}

    def _send(self, method, **params):
        self._connection.send(
            json.dumps({"id": next(self._ids), "method": method, "params": params})
        )
        reply = json.loads(self._connection.recv(timeout=60))
        assert reply["type"] == "success", reply
        return reply["result"]

    def visit(self, url):
        self._send("browsingContext.navigate", url=url, wait="complete", **self._tab)

    def run(self, script):
        ran = self._send("script.evaluate", expression=script, target=self._tab, awaitPromise=True)
        assert ran["type"] == "success", ran["exceptionDetails"]["text"]
        return ran["result"].get("value")

    def wait_for(self, script):
        return self.run(f"""(async () => {{
            for (let tries = 0; tries < 600; tries++) {{
                const value = {script};
                if (value) return value;
                await new Promise((resolve) => setTimeout(resolve, 50));
            }}
            throw new Error(`waited in vain: ${{document.body.innerText}}`);
        }})()""")


@contextmanager
def started(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield
        finally:
            process.terminate()


@pytest.fixture
def desk(tmp_path_factory):
    """The environment of a sound server of our own, whose microphone hears what is played."""
    need(shutil.which("pulseaudio"), "PulseAudio is not installed")
    home = tmp_path_factory.mktemp("desk")
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "XDG_RUNTIME_DIR": str(home),
        "PULSE_SERVER": f"unix:{home}/socket",
    }
    modules = [
        "module-null-sink sink_name=room",
        "module-remap-source master=room.monitor",
        f"module-native-protocol-unix socket={home}/socket auth-anonymous=1",
    ]
    loads = [f"--load={module}" for module in modules]
    with started("pulseaudio", "-n", "--exit-idle-time=-1", *loads, env=environment):
        wait_until((home / "socket").exists)
        yield environment


@pytest.fixture
def firefox(desk, tmp_path):
    need(FIREFOX, "Firefox is not installed")
    port = free_port()

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    (tmp_path / "user.js").write_text(PREFERENCES)
    options = ["--headless", "--profile", tmp_path, "--remote-debugging-port", str(port)]
    with started(FIREFOX, *options, env=desk):
        wait_until(listens)
        with connect(f"ws://127.0.0.1:{port}/session", proxy=None) as connection:
            yield Firefox(connection)


def test_verify_by_microphone(firefox, desk, admin, ana):
    firefox.visit(f"{admin.base_url}/#/callers/{ana}")
    firefox.run(f"key.value = '{admin.key}'; form.requestSubmit()")
    firefox.wait_for(f"document.activeElement.textContent === '{ana}'")
    firefox.run(NOTE_THE_FORMAT)
    firefox.run("record.click()")
    firefox.wait_for("record.textContent === 'Stop'")
    subprocess.run(["paplay", OWNER], env=desk, check=True, timeout=60)
    firefox.wait_for("level.value === level.min")
    firefox.run("record.click()")

    verdict = firefox.wait_for("!verdict.querySelector('.working') && verdict.textContent")
    assert verdict.startswith("Accepted")
    assert firefox.run("window.format").startswith("audio/ogg")
    firefox.wait_for("document.querySelector('.waveform .word') !== null")
