"""Callers in the states that support staff meet."""

from sayso import examples
from sayso.verifier.caller import Caller
from tests.server.serving import path

OWNER, STRANGER = examples.phrase("ana", 4), examples.phrase("ben", 1)


def shown(admin, name):
    return admin.get(path(name)).raise_for_status().json()


def actions(admin, name):
    """Oldest first."""
    return [event["action"] for event in admin.get(path(name, "history")).json()][::-1]


def fail(admin, name, times, **options):
    for _ in range(times):
        assert admin.verify(name, STRANGER, **options)["decision"] == "reject"


def learn(admin, name, take):
    attempt = admin.verify(name, examples.phrase("ana", take), learn=False)["attempt"]
    admin.post(path(name, "confirm"), json={"attempt": attempt}).raise_for_status()


def mark_drifting(verifier, name):
    with verifier.store.edit(name) as transaction:
        caller = Caller(transaction)
        caller.state.drifting = True
        caller.save()
