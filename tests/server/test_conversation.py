import pytest

from tests.encoders import write_encoder
from tests.server.frames import FRAMES, dial
from tests.server.serving import problem, serve_in_thread
from tests.talk import cut, joined, saved


@pytest.fixture(scope="module")
def hearing(tmp_path_factory):
    """A server whose store has an encoder. With so few callers, the built-in network decides."""
    folder = tmp_path_factory.mktemp("hearing")
    with serve_in_thread(folder, security="5%") as server:
        server.verifier.add_encoder(write_encoder(folder / "encoder.onnx"))
        yield server


def speak(server, call, audio, hang_up=False):
    dial(server, "pcm", FRAMES["pcm"](call["token"], audio.samples), hang_up)
    return server.admin.outcome(call)


def test_without_an_encoder_there_is_no_free_speech(admin):
    reply = admin.post("/v1/profiles", json={"name": "talker", "kind": "free"})
    assert problem(reply) == (422, "no_encoder")
    assert "sayso encoder add" in reply.json()["detail"]


def test_uploads(hearing, readers, tmp_path):
    admin, files = (
        hearing.admin,
        [saved(a, tmp_path / f"{n}.wav") for n, a in enumerate(readers[1])],
    )
    name = admin.create(kind="free")
    first, second = (admin.send_audio(name, "takes", file).json() for file in files[:2])
    assert 3 < first["speech_needed"] < 9 and second["ready"]
    assert hearing.door.verify(name, files[2])["decision"] == "accept"


def test_live_calls_enrol_over_two_calls_and_then_verify(hearing, readers):
    admin, speech = hearing.admin, joined(*readers[0][:2])
    call = admin.call("live", action="enroll", kind="free")
    assert call["speech_needed"] == 15
    begun = speak(hearing, call, cut(speech, 0, 6), hang_up=True)
    assert not begun["enrolment"]["ready"] and 9 <= begun["speech_needed"] < 12

    call = admin.call("live", action="enroll")
    assert call["speech_needed"] == begun["speech_needed"]
    assert speak(hearing, call, cut(speech, 6, 20))["enrolment"]["ready"]

    call = admin.call("live")
    assert call["speech_needed"] == 3
    ended = speak(hearing, call, readers[0][2])
    assert (ended["result"]["decision"], ended["speech_needed"]) == ("accept", 0)


def test_the_watchlist_is_the_admins_and_its_hits_are_for_every_key(hearing, readers, tmp_path):
    admin, door, place = hearing.admin, hearing.door, "/v1/watchlist/case%201%2Fa"
    known, call = (
        saved(a, tmp_path / f"{n}.wav")
        for n, a in enumerate([joined(*readers[2][:2]), readers[2][2]])
    )
    name = admin.enrol()
    assert problem(door.post(f"{place}/takes", content=known.read_bytes())) == (403, "forbidden")
    assert admin.post(f"{place}/takes", content=known.read_bytes()).json()["label"] == "case 1/a"
    assert [voice["label"] for voice in admin.get("/v1/watchlist").json()] == ["case 1/a"]
    assert door.verify(name, call)["watchlist"] == "case 1/a"
    assert admin.get("/v1/stats").json()["watchlist_hits"][0]["label"] == "case 1/a"
    assert admin.delete(place).status_code == 204
    assert problem(admin.delete(place)) == (404, "unknown_label")
