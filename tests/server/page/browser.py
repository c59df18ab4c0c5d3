"""The page in a browser, as its user sees it, and a network that can be slow or lose replies."""

import shutil
from contextlib import contextmanager
from urllib.parse import quote

import soundfile
from playwright.sync_api import expect

from tests.server.serving import wait_until

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
DESKTOP = {"width": 1120, "height": 800}
PHONE = {"width": 360, "height": 740}
REFRESH, UPLOAD_TIMEOUT = 10_000, 45_000  # the page's own timers, in milliseconds

expect.set_options(timeout=30_000)


def fake_microphone(path):
    """Chromium reads this WAV file afresh each time that the microphone opens."""
    return [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={path}%noloop",
    ]


class Console:
    def __init__(self, page, client, microphone):
        self.page, self._client, self._microphone = page, client, microphone
        self.verdict, self.problem = page.locator("#verdict"), page.get_by_role("alert")
        self.callers, self.history = page.locator("#list a"), page.locator("#events tr")
        self.retime(REFRESH, 10**9)  # or a slow machine would see other states than a fast one

    def retime(self, planned, actual):
        """From the next load on, timers of `planned` milliseconds take `actual`."""
        self.page.add_init_script(f"""{{
            const wait = setTimeout;
            window.setTimeout = (work, ms) => wait(work, ms === {planned} ? {actual} : ms);
        }}""")

    def come_back(self):
        """As from another tab."""
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label)

    def heading(self, name):
        return self.page.get_by_role("heading", name=name, exact=True)

    def visit(self, address=""):
        self.page.goto(f"{self._client.base_url}/{address}")

    def sign_in(self, address="", key=None):
        self.visit(address)
        self.field("API key").fill(key or self._client.key)
        self.page.keyboard.press("Enter")

    def open(self, name):
        """Sign in at a caller's own address."""
        self.sign_in(f"#/callers/{quote(name, safe='')}")
        expect(self.heading(name)).to_be_focused()

    def pick(self, name):
        self.callers.filter(has_text=name).click()
        expect(self.heading(name)).to_be_focused()

    def choose(self, path):
        with self.page.expect_file_chooser() as chooser:
            self.button("Choose a file").click()
        chooser.value.set_files(path)

    def give(self, path, verdict):
        self.choose(path)
        expect(self.verdict).to_contain_text(verdict)

    def start_saying(self, path):
        samples, rate = soundfile.read(path)
        soundfile.write(self._microphone, samples, rate, "PCM_16")
        self.button("Record").press("Enter")
        self.page.wait_for_function("() => document.querySelector('meter').value > -30", polling=50)

    def say(self, path):
        self.start_saying(path)
        self.page.wait_for_timeout(1000 * soundfile.info(path).duration + 500)
        self.button("Stop").press("Enter")

    def confirm(self, verb):
        self.page.get_by_role("dialog").get_by_role("button", name=verb).click()

    def wait_for(self, condition):
        """Playwright's events arrive only while it is being called."""
        return wait_until(lambda: self.page.evaluate("0") or condition())

    def requests(self, part):
        """A list that gains each request whose URL holds `part`."""
        seen = []
        self.page.on("request", lambda request: part in request.url and seen.append(request))
        return seen

    @contextmanager
    def diverted(self, pattern, **answer):
        """Requests do not reach the server. They get `answer`, or else a broken connection."""
        self.page.route(pattern, lambda route: route.fulfill(**answer) if answer else route.abort())
        yield
        self.page.unroute(pattern)

    @contextmanager
    def slow(self, pattern):
        """Requests take effect, but their replies wait until the block ends."""
        replies = HeldReplies(self, pattern)
        yield replies
        replies.release()

    def settle(self):
        """Let the page act on every reply that has reached it."""
        self.page.evaluate("() => fetch('healthz').then((reply) => reply.text())")


class HeldReplies:
    def __init__(self, console, pattern):
        self._console, self._held = console, []
        self._session = console.page.context.new_cdp_session(console.page)
        self._session.on("Fetch.requestPaused", lambda event: self._held.append(event["requestId"]))
        patterns = [{"urlPattern": pattern, "requestStage": "Response"}]
        self._session.send("Fetch.enable", {"patterns": patterns})

    def wait(self, count=1):
        self._console.wait_for(lambda: len(self._held) >= count)

    def deliver(self, index):
        self._session.send("Fetch.continueRequest", {"requestId": self._held.pop(index)})

    def lose(self):
        self.wait()
        lost = {"requestId": self._held.pop(), "errorReason": "ConnectionReset"}
        self._session.send("Fetch.failRequest", lost)

    def release(self):
        self._session.send("Fetch.disable")
        self._console.settle()


@contextmanager
def watched(page):
    """Fails if the page throws, or breaks its content security policy."""
    faults = []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    yield page
    assert not faults
