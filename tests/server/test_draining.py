"""`sayso serve`, told to stop while calls are live."""

import os
import re
import signal
import socket
from contextlib import ExitStack, contextmanager

import pytest
from websockets.sync.client import connect

from sayso import Registry, examples
from tests.server.frames import FRAMES, spoken
from tests.server.serving import Client, ServeCommand, free_port, problem, wait_until

CALL = spoken(examples.phrase("ana", 4))


@contextmanager
def serving(folder, workers):
    """A server, its client, and a function that begins a call's stream and gives one to end it."""

    def begin(call, adapter):
        opening, *rest = FRAMES[adapter](call["token"], CALL)
        if adapter == "pcm":
            url = f"ws://127.0.0.1:{server.port}/streams/pcm"
            send = stack.enter_context(connect(url, proxy=None)).send
        else:
            send = stack.enter_context(socket.create_connection(("127.0.0.1", port))).sendall
        send(opening)
        wait_until(lambda: "listening" in client.get(f"/v1/calls/{call['id']}").text)
        return lambda: send(b"".join(rest))

    port, options = free_port(), ("--workers", workers)
    with ServeCommand(folder, "--audiosocket-port", port, *options) as server, ExitStack() as stack:
        wait_until(lambda: server.output.count("worker ready") == workers)
        key = re.search(r"sayso_first_\w+", server.wait().output)[0]
        client = stack.enter_context(Client(server.port, key))
        yield server, client, begin


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_lets_calls_end_and_their_outcomes_be_read(tmp_path, workers):
    with serving(tmp_path, workers) as (server, client, begin):
        web, tcp, prompted = map(client.call, [client.enrol() for _ in range(3)])
        endings = [begin(web, "pcm"), begin(tcp, "audiosocket")]
        os.killpg(server.process.pid, signal.SIGTERM)
        wait_until(lambda: server.output.count("draining") == workers or server.process.poll())

        refused = client.post("/v1/calls", json={"profile": web["profile"]})
        assert problem(refused) == problem(client.get("/healthz")) == (503, "shutting_down")
        endings.append(begin(prompted, "pcm"))
        for call, end in zip((web, tcp, prompted), endings, strict=True):
            end()
            assert client.outcome(call)["result"]["decision"] == "accept"
        assert server.process.wait(60) in (0, -signal.SIGTERM)
        assert "Traceback" not in server.output


def test_ctrl_c_cuts_calls_off_and_logs_them(tmp_path):
    with serving(tmp_path, 1) as (server, client, begin):
        name = client.enrol()
        for adapter in ("pcm", "audiosocket"):
            begin(client.call(name), adapter)
        server.process.send_signal(signal.SIGINT)
        server.process.wait(60)
    with Registry() as registry:
        last = [(event.action, event.reason) for event in registry.history(name, limit=2)]
    assert last == [("call", "shutting_down")] * 2
