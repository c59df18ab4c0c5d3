"""Processes that are killed, or that crowd one profile, and a check of the store that they leave.

The suite runs these small, and benchmarks/durability.py at full size.
"""

import itertools
import multiprocessing
import random
import time
from collections import Counter

from sqlalchemy import event

import sayso
from sayso.examples import ENROLMENT_DIGITS
from sayso.policy.learning import MAX_STORED
from sayso.store import Kind, rotation
from sayso.store.keys import Keyring, MasterKey
from sayso.verifier.caller import Caller
from tests.voices import DIGIT_TAKES, KEY, NONE, TAKES, babble, model_with, stored

FORK = multiprocessing.get_context("fork")  # a warm parent makes each child cheap
KEYS = [f"{KEY}-{number}" for number in range(3)]
PATIENCE = 120  # seconds


def open_store(location, **thresholds):
    """A SQLite store gets its keys from the key file, so that its rewriting is tried too."""
    key = ",".join(KEYS) if "://" in location else None
    return sayso.Verifier(
        location, model=model_with(name="classic", **thresholds), key=key, learn=True
    )


def enrolling(verifier, name, seeds):
    """Yield the ids of the takes acknowledged, whether given at once or one by one."""
    for number in itertools.count():
        for size in (3,) if number % 2 else (1, 1, 1):
            profile = verifier.enroll(
                f"{name}-{number}", [babble(next(seeds)) for _ in range(size)]
            )
            yield profile.name, [take.id for take in profile.takes]


def learning(verifier, name, seeds):
    verifier.enroll(name, TAKES)
    for number in itertools.count():
        result = verifier.verify(name, babble(next(seeds)), learn=bool(number % 2))
        if result.accepted and not result.learned:
            verifier.confirm(name, result.attempt)
        yield name, [result.attempt] if result.accepted else []


def rotating(verifier, name, seeds):
    store = verifier.store
    while True:
        if "://" in store.place:  # as an operator would, put another key first
            current = next(iter(rotation.key_use(store)))
            keys = sorted(KEYS, key=lambda key: (MasterKey(key).id == current, random.random()))
            store.keyring = Keyring(",".join(keys), "the test's keys")
        yield None, [rotation.rotate(store)]


def kill_repeatedly(location, kills):
    """Kill a child at a random moment of each kind of work in turn. Fails on any loss or damage."""
    rng, tally = random.Random(0), Counter()
    open_store(location).close()
    babble(0)
    for turn, work in zip(range(kills), itertools.cycle((enrolling, learning, rotating))):
        acknowledged, in_store = _kill_during(work, location, turn, rng)
        with open_store(location) as verifier:
            mine = [p for p in verifier.profiles() if p.name.split("-")[0] == str(turn)]
            for profile in mine:
                check_whole(verifier, profile.name)
            _check_kept(verifier, acknowledged)
        tally.update(kills=1, in_transaction=in_store, acknowledged=len(acknowledged))
    with open_store(location) as verifier:
        for profile in verifier.profiles():
            check_whole(verifier, profile.name)
            tally.update(profiles=1)
    return tally


def _kill_during(work, location, turn, rng):
    receiver, sender = FORK.Pipe(duplex=False)
    in_store = FORK.RawValue("b", 0)

    def child():
        verifier = open_store(location)
        engine = verifier.store._database.engine
        event.listen(engine, "checkout", lambda *_: setattr(in_store, "value", 1))
        event.listen(engine, "checkin", lambda *_: setattr(in_store, "value", 0))
        for step in work(verifier, str(turn), itertools.count(1000 * turn)):
            sender.send(step)

    process = FORK.Process(target=child)
    process.start()
    sender.close()
    try:
        steps = [receiver.recv()]
        start = time.monotonic()
        steps.append(receiver.recv())
        time.sleep(rng.uniform(0, 3) * (time.monotonic() - start))
    finally:
        process.kill()
        process.join()
    assert process.exitcode == -9
    try:
        while True:
            steps.append(receiver.recv())
    except EOFError:
        return steps, in_store.value


def _check_kept(verifier, acknowledged):
    name, ids = acknowledged[-1]
    if name is None:  # a rotation: only the one that was cut short may have moved anything since
        current, *_ = use = rotation.key_use(verifier.store)
        assert {key for key in use if use[key]} <= {current, *ids}
        assert ids[0] in [each.detail for each in verifier.history(limit=2)]
        return
    for name, ids in acknowledged[-20:]:  # older learned takes may have made way
        assert set(ids) <= {take.id for take in verifier.profile(name).takes}


def check_whole(verifier, name):
    """Each take is there and remembered, no other is, and the voiceprint follows from them."""
    # All under the lock: a database server may still be finishing the dead process's last commit.
    with verifier.store.edit(name) as transaction:
        caller, counts = Caller(transaction), stored(verifier, name)
        profile = caller.describe()
        kind = Kind.TAKE if profile.ready else Kind.DRAFT
        assert counts["take"] + counts["draft"] == len(profile.takes) > 0
        assert all(transaction.get(kind, take.id) for take in profile.takes)
        if profile.ready:
            assert {take.id for take in profile.takes} <= set(caller.fingerprints)
            cached = transaction.get_all(Kind.VOICEPRINT)
            transaction.clear(Kind.VOICEPRINT)
            caller.voiceprint(verifier.model)
            assert transaction.get_all(Kind.VOICEPRINT) == cached


def crowd(location, processes, calls):
    """Many processes on one profile: learning, then racing for a challenge, then guessing."""
    with open_store(location) as verifier:
        verifier.enroll("crowded", DIGIT_TAKES, digits=ENROLMENT_DIGITS)
    babble(0)

    def learn(verifier, number):
        seeds = range(number * calls, (number + 1) * calls)
        results = [verifier.verify("crowded", babble(seed), prompt="1864") for seed in seeds]
        for result in results:
            if result.accepted and not result.learned:
                verifier.confirm("crowded", result.attempt)
        return [result.attempt for result in results if result.accepted]

    def answer(verifier, number):
        try:
            return verifier.verify("crowded", babble(10**6 + number), learn=False).reason
        except sayso.NoChallenge as error:
            return error.reason

    def guess(verifier, number):
        return verifier.verify("crowded", babble(10**7 + number), prompt="1864").reason

    accepted = list(itertools.chain(*_together(location, learn, processes)))
    with open_store(location) as verifier:
        log = verifier.history("crowded", limit=None)
        taken = [each.attempt for each in log[::-1] if each.action in ("learn", "confirm")]
        assert sorted(taken) == sorted(accepted)
        kept = [take.id for take in verifier.profile("crowded").takes[3:]]
        assert kept == taken[-MAX_STORED:]
        check_whole(verifier, "crowded")
        verifier.challenge("crowded")
    answers = Counter(_together(location, answer, processes))
    assert answers == {"match": 1, "no_challenge": processes - 1}
    guesses = Counter(_together(location, guess, processes, speaker=NONE))
    assert guesses["locked"] == processes - 5
    return len(accepted)


def _together(location, work, processes, **thresholds):
    barrier, outcomes = FORK.Barrier(processes), FORK.Queue()

    def child(number):
        with open_store(location, **thresholds) as verifier:
            barrier.wait(PATIENCE)
            outcomes.put(work(verifier, number))

    children = [FORK.Process(target=child, args=[n], daemon=True) for n in range(processes)]
    for process in children:
        process.start()
    for process in children:
        process.join(PATIENCE)
    assert [process.exitcode for process in children] == [0] * processes
    return [outcomes.get() for _ in children]
