"""Ring examples/asterisk.conf on a real Asterisk, with real speech, and check how each call ends.

    python -m benchmarks.asterisk [--asterisk PROGRAM] [--speech FOLDER]

It starts its own Asterisk and its own server, on loopback, with their files in a temporary folder.
A caller is a Local channel whose far end is an AudioSocket to this program.
"""

import argparse
import queue
import re
import secrets
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np

from sayso.store.api_keys import Role, create_key
from tests.server.serving import free_port, serve_in_thread, wait_until
from tests.server.speakers import Speaker, one_narrow_miss

ROOT = Path(__file__).parents[1]
CODECS = {8000: ("slin", 0x10), 16000: ("slin16", 0x12)}
MODULES = (
    "res_timing_timerfd", "res_curl", "res_audiosocket", "chan_audiosocket", "bridge_simple",
    "codec_resample", "format_sln", "app_dial", "app_exec", "app_playback", "app_read",
    "app_senddtmf", "app_stack", "app_verbose", "func_callerid", "func_curl", "func_env",
    "func_logic", "func_strings", "func_uri", "pbx_config", "res_agi", "res_speech",
)  # fmt: skip
PHRASE = ("forward", "cancel", "open")
VERIFY = "s@voice-password"
TRIAL_PLAN = """
LONGEST=95
SECONDS=180

[trial]
exten => enrol,1,Gosub(sayso,enrol,1(${CALLERID(num)},${KIND},form 7))
exten => onward,1,Gosub(sayso,verify,1(${CALLERID(num)}))
 same => n,Set(PAGE=${CURL(${ELSEWHERE})})

#include "sayso.conf"
"""


def silence(digits, rate):
    return np.zeros(0, np.int16)


@dataclass
class Ending:
    word: str = ""  # that the subroutine returned
    prompts: list[str] = field(default_factory=list)  # the sounds of each question


class Asterisk:
    """Places calls through the manager interface, and follows them by its events."""

    def __init__(self, port, secret):
        self._line = socket.create_connection(("127.0.0.1", port))
        self._events = defaultdict(queue.Queue)
        self._send(Action="Login", Username="trial", Secret=secret)
        threading.Thread(target=self._read, daemon=True).start()

    def ring(self, place, number, rate, answers, key_in_prompt=None, **variables):
        """Each of `answers` is a key to press, or gives speech; the last one is repeated."""
        near, far, ending = uuid.uuid4().hex, uuid.uuid4().hex, Ending()
        codec, speech = CODECS[rate][0], queue.Queue()
        variables = {"__CODEC": codec} | variables
        with telephone(rate, speech) as port:
            self._send(
                Action="Originate", Channel=f"Local/{place}/n", Async="yes", Codecs=codec,
                ChannelId=near, OtherChannelId=far, CallerID=f"<{number}>", Application="Dial",
                Data=f"AudioSocket/127.0.0.1:{port}/{uuid.uuid4()}/c({codec})",
                Variable=",".join(f"{name}={value}" for name, value in variables.items()),
            )  # fmt: skip
            while (event := self._events[far].get(timeout=120))["Event"] != "Hangup":
                step = event["Event"] == "Newexten" and event["Application"]
                answer = None
                if event.get("Variable") == "GOSUB_RETVAL":
                    ending.word = event["Value"]
                elif step == "Read":
                    ending.prompts.append(event["AppData"].split(",")[1])
                    answer = key_in_prompt
                elif step == "Dial":
                    answer = answers[min(len(ending.prompts), len(answers)) - 1]
                if isinstance(answer, str):
                    time.sleep(0.3)
                    self._send(Action="PlayDTMF", Channel=near, Digit=answer)
                elif answer:
                    digits = "".join(re.findall(r"digits/(\d)", ending.prompts[-1]))
                    speech.put(np.r_[np.zeros(rate // 2, np.int16), answer(digits, rate)])
        return ending

    def _send(self, **fields):
        self._line.sendall("".join(f"{k}: {v}\r\n" for k, v in fields.items()).encode() + b"\r\n")

    def _read(self):
        event = {}
        for line in self._line.makefile(errors="replace"):
            if line.strip():
                name, _, value = line.partition(":")
                event[name] = value.strip()
            else:
                if "Event" in event and "Uniqueid" in event:
                    self._events[event["Uniqueid"]].put(event)
                event = {}


@contextmanager
def telephone(rate, speech):
    """A port on which Asterisk hears, in real time, what is put in `speech`, and else a hiss."""

    def talk():
        with suppress(OSError), listener.accept()[0] as line:
            unsaid, due, size = np.zeros(0, np.int16), time.monotonic(), rate // 50
            noise = np.random.default_rng(0)
            while True:
                if not speech.empty():
                    unsaid = speech.get()
                chunk, unsaid = np.pad(unsaid[:size], (0, size))[:size], unsaid[size:]
                pcm = np.clip(chunk + noise.normal(0, 3, size), -32768, 32767).astype("<i2")
                line.sendall(struct.pack(">BH", CODECS[rate][1], 2 * size) + pcm.tobytes())
                with suppress(BlockingIOError):
                    line.recv(2**16, socket.MSG_DONTWAIT)
                time.sleep(max(0, (due := due + 0.02) - time.monotonic()))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=talk, daemon=True).start()
        yield listener.getsockname()[1]


@contextmanager
def running_asterisk(program, folder, settings, key):
    """With the example as it is, but for its ports, its codec and its time limits."""
    plan = (ROOT / "examples/asterisk.conf").read_text()
    for old, new in {
        "1:8000": f"1:{settings.port}",
        "1:9092": "1:${AUDIO}",
        "S(95)": "S(${LONGEST})",
        "CODEC=slin": "CODEC=${CODEC}",
        "SECONDS=180": "SECONDS=${SECONDS}",
    }.items():
        plan = plan.replace(old, new)
    (folder / "sounds/en/digits").mkdir(parents=True)
    tone = (3000 * np.sin(np.arange(1600) * 0.5)).astype("<i2")
    stock = {*re.findall(r"vm-[a-z-]+", plan), "auth-thankyou", "transfer", "beep"}
    for name in stock | {f"digits/{digit}" for digit in range(10)}:
        np.tile(tone, 5 if name.startswith("vm") else 1).tofile(folder / f"sounds/en/{name}.sln")
    places = ("etc", "varlib", "db", "key", "data", "agi", "spool", "run", "log")
    port, secret = free_port(), secrets.token_hex(8)
    for name, text in {
        "asterisk.conf": "[directories]\n" + "".join(f"ast{p}dir => {folder}\n" for p in places),
        "modules.conf": "[modules]\nautoload=no\n" + "".join(f"load={m}.so\n" for m in MODULES),
        "logger.conf": "[logfiles]\nfull => notice,warning,error,verbose(5)\n",
        "manager.conf": f"[general]\nenabled=yes\nbindaddr=127.0.0.1\nport={port}\n"
        f"[trial]\nsecret={secret}\nread=call,dialplan\nwrite=all\n",
        "stasis.conf": "",
        "features.conf": "",
        "extensions.conf": f"[globals]\nAUDIO={settings.audiosocket_port}{TRIAL_PLAN}",
        "sayso.conf": plan,
        "sayso.key": key + "\n",
    }.items():
        (folder / name).write_text(text)
    command = [program, "-f", "-q", "-C", folder / "asterisk.conf"]
    with subprocess.Popen(command) as process:
        try:
            log = folder / "full"
            wait_until(lambda: log.exists() and "Asterisk Ready" in log.read_text())
            yield Asterisk(port, secret)
        finally:
            process.kill()


class Trial:
    def __init__(self, asterisk, verifier, speech):
        self.ring, self.verifier, self.speech, self.failed = asterisk.ring, verifier, speech, False

    def check(self, label, found, expected):
        self.failed |= found != expected
        verdict = "ok" if found == expected else f"FAILED: expected {expected}"
        print(f"{label:58} {found!s:32} {verdict}", flush=True)

    def expect(self, label, ending, word, questions=None):
        asked = len(ending.prompts)
        self.check(label, (ending.word, asked), (word, asked if questions is None else questions))

    def enrol(self, number, kind, rate, speaker):
        corpus = self.speech / ("dev-digits-en" if kind == "digits" else "dev-ar")
        owner, stranger = (Speaker(corpus, speaker + n, PHRASE) for n in (0, 1))
        ending = self.ring("enrol@trial", number, rate, [owner.say], __KIND=kind)
        self.expect(f"{kind}, {rate} Hz: enrol", ending, "enrolled")
        return owner, stranger

    def life_of_a_caller(self, number, kind, rate):
        owner, stranger = self.enrol(number, kind, rate, 0)
        for label, answers, word, questions in [
            ("the owner", [owner.say], "accepted", None),
            ("a stranger", [stranger.say], "too_many_tries", None),
            ("the stranger again", [stranger.say], "locked", None),
            ("a call while locked", [owner.say], "locked", 0),
        ]:
            ending = self.ring(VERIFY, number, rate, answers)
            self.expect(f"{kind}, {rate} Hz: {label}", ending, word, questions)

    def wide_band(self, number):
        """The other corpora were recorded at 8 kHz."""
        owner = Speaker(self.speech / "dev-days-wide", 0, ["1"])
        ending = self.ring("enrol@trial", number, 16000, [owner.say], __KIND="phrase")
        self.expect("wide-band speech: enrol", ending, "enrolled")
        rates = {take.rate for take in self.verifier.profile(number).takes}
        self.check("  the rate of its takes", rates, {16000})

    def ways_out(self, number):
        owner, _ = self.enrol(number, "digits", 8000, 2)

        def ring(*answers, **options):
            return self.ring(VERIFY, number, 8000, answers, **options)

        self.expect("silence, then the password", ring(silence, owner.say), "accepted", 2)
        self.expect("half the digits, then all", ring(owner.say_half, owner.say), "accepted", 2)
        retry = next(e for e in self.verifier.history(number) if e.action in ("retry", "reject"))
        self.check("  its reason", retry.reason, "incomplete")
        self.expect("a key while listening", ring("0"), "keypad", 1)
        self.expect("# during the prompt", ring(silence, key_in_prompt="#"), "keypad", 1)
        self.expect("the time limit", ring(silence, __SECONDS=8), "timeout", 1)
        self.expect("a dead audio port", ring(None, __AUDIO=free_port()), "unavailable", 1)
        with socket.create_server(("127.0.0.1", 0)) as frozen:
            ending = ring(None, __AUDIO=frozen.getsockname()[1], __LONGEST=2)
        self.expect("a frozen audio port", ending, "unavailable", 1)
        self.expect("an unknown caller", self.ring(VERIFY, "1", 8000, []), "unknown_profile", 0)
        self.expect("a withheld number", self.ring(VERIFY, "", 8000, []), "unknown_profile", 0)
        ending = self.ring("enrol@trial", number, 8000, [], __KIND="digits")
        self.expect("enrolling twice", ending, "profile_exists", 0)
        return owner

    def second_utterance(self, number, owner):
        with one_narrow_miss():
            ending = self.ring(VERIFY, number, 8000, [owner.say])
        self.expect("a narrow miss, then a second utterance", ending, "accepted", 2)
        last = next(e for e in self.verifier.history(number) if e.action == "accept")
        self.check("  its evidence was added", (last.detail or "").startswith("follows"), True)
        self.check("  the caller id is on record", last.caller_id, number)

    def key_stays_with_sayso(self, key):
        class Elsewhere(BaseHTTPRequestHandler):
            def do_GET(self):
                seen.append(self.headers.get("Authorization", ""))
                self.send_error(404)

            def log_message(self, *_):
                pass

        seen = []
        with HTTPServer(("127.0.0.1", 0), Elsewhere) as other:
            threading.Thread(target=other.handle_request, daemon=True).start()
            url = f"http://127.0.0.1:{other.server_port}/"
            self.ring("onward@trial", "1", 8000, [], __ELSEWHERE=url)
        self.check("a later CURL() carries the key", [len(s) > len(key) for s in seen], [False])


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--asterisk", default="asterisk", metavar="PROGRAM")
    parser.add_argument("--speech", type=Path, default=Path("speech"))
    parser.add_argument("--log", type=Path, help="keep Asterisk's log here")
    options = parser.parse_args()
    subprocess.run([options.asterisk, "-V"], check=True)
    with tempfile.TemporaryDirectory() as name, ExitStack() as serving:
        folder = Path(name)
        server = serving.enter_context(serve_in_thread(folder, audiosocket_port=free_port()))
        key = create_key(server.verifier.store, "asterisk", Role.ENROLL)
        with running_asterisk(options.asterisk, folder, server.settings, key) as asterisk:
            trial = Trial(asterisk, server.verifier, options.speech)
            try:
                with ThreadPoolExecutor(6) as pool:
                    ways_out = pool.submit(trial.ways_out, "+15550100")
                    wide_band = pool.submit(trial.wide_band, "+15550101")
                    lives = [(kind, rate) for kind in ("phrase", "digits") for rate in CODECS]
                    numbers = (f"+1555020{n}" for n in range(len(lives)))
                    list(pool.map(trial.life_of_a_caller, numbers, *zip(*lives, strict=True)))
                wide_band.result()
                trial.second_utterance("+15550100", ways_out.result())
                trial.key_stays_with_sayso(key)
                serving.close()
                trial.expect("a dead server", asterisk.ring(VERIFY, "1", 8000, []), "unavailable")
            finally:
                log = (folder / "full").read_text()
                if options.log:
                    options.log.write_text(log)
        trial.check("the verbose log shows each step", "Executing [request@sayso" in log, True)
        trial.check("the verbose log holds the key", key in log, False)
    sys.exit(trial.failed)


if __name__ == "__main__":
    main()
