"""The object that applications use."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from sayso.audio import Source, Utterance
from sayso.audio.excerpt import Excerpt
from sayso.backend.thresholds import parse_security
from sayso.engine.call import Call
from sayso.engine.catalog import load_model
from sayso.engine.conversation import Speech, free_model, read_free_call
from sayso.engine.encoder import ENCODER
from sayso.engine.model import Model
from sayso.errors import InvalidInput, UnusableAudio
from sayso.policy import decision
from sayso.policy.conversation import Look
from sayso.policy.enrolment import RefusedEnrolment
from sayso.store import UnknownProfile
from sayso.store.audit import WATCHLIST_HIT
from sayso.verifier.answers import EncoderInfo, Profile, Result
from sayso.verifier.attempt import Attempt, Terms
from sayso.verifier.caller import Caller, to_pcm
from sayso.verifier.enroller import Enroller
from sayso.verifier.inputs import checked_note, profile_name
from sayso.verifier.requests import Request
from sayso.verifier.stats import Stats
from sayso.verifier.vouching import vouch
from sayso.words.password import parse_digits


class Verifier(Enroller):
    """Enrols and verifies the callers of one store, with one model.

    `model` is a shipped model's name or a file, by default SAYSO_MODEL or "default". `security` is
    the most impostors to accept in one try, by default SAYSO_SECURITY or "1%". With `learn`,
    good calls become takes without being confirmed. The other arguments are those of `Registry`.

    Audio is a path, bytes or `Audio`; `channel` picks the caller's side of a stereo call, and
    `encoding` names the codec of a headerless file. A call that is repeated within ten minutes with
    the same `request_id` changes nothing, and gets the first one's answer.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        *,
        model: str | Path | Model | None = None,
        security: str | float | None = None,
        key: str | None = None,
        learn: bool = False,
        create: bool = True,
        clock: Callable[[], float] = time.time,
    ) -> None:
        if security is None:
            security = os.environ.get("SAYSO_SECURITY") or "1%"
        self.security = parse_security(security)
        self.learn = learn
        loaded = load_model(model or os.environ.get("SAYSO_MODEL"))
        super().__init__(store, loaded, key, create, clock)

    def vouch(
        self,
        name: str,
        audio: Source | Utterance,
        *,
        digits: str | None = None,
        channel: str | None = None,
        encoding: str | None = None,
        request_id: str | None = None,
    ) -> Profile:
        """Add a take to a finished profile, as when the caller's phone has changed.

        The voice is not checked, so make sure of the caller in another way. `undo` removes it.
        """
        said = "" if digits is None else parse_digits(str(digits))
        model, cohort = self.site.current()
        if is_free := self._is_free(name, model):
            model = free_model(model)
        call = (read_free_call if is_free else Call.read)(model, audio, channel, encoding)
        if label := self._screen.lookout(model)(call, cohort.without(profile_name(name))):
            self._change(name, lambda caller: caller.transaction.log(WATCHLIST_HIT, detail=label))
            raise RefusedEnrolment("this voice cannot be added to a profile", "watchlist")
        request = Request(request_id, Profile, "vouch", said, to_pcm(call.utterance))
        return self._change(
            name,
            lambda caller: vouch(caller, model, cohort, call, said, is_free),
            request,
            ahead=True,
        )

    def verify(
        self,
        name: str,
        audio: Speech,
        *,
        prompt: str | None = None,
        challenge: str | None = None,
        learn: bool = True,
        follows: str | None = None,
        align: bool = False,
        security: str | float | None = None,
        reference: str | None = None,
        caller_id: str | None = None,
        channel: str | None = None,
        encoding: str | None = None,
        request_id: str | None = None,
        look: Look | None = None,
    ) -> Result:
        """Accept or reject a call, or ask for it again.

        Digits are checked against the outstanding challenge, which must be `challenge` if that is
        given. `prompt` is for digits that the application drew itself: never take it from the
        caller. `follows` adds the evidence of a borderline attempt, and `align` fills `words`.
        `reference`, such as a ticket, and `caller_id` go to the audit log, encrypted.
        `look` is for `Conversation` alone.
        """
        if prompt is not None and challenge is not None:
            raise InvalidInput("give a prompt or a challenge, not both")
        model, cohort = self.site.current()
        if look or self._is_free(name, model):
            model, look = free_model(model), look or Look()
        terms = Terms(
            security=self.security if security is None else parse_security(security),
            prompt=None if prompt is None else parse_digits(str(prompt)),
            challenge=None if challenge is None else parse_digits(str(challenge)),
            learn=self.learn and learn,
            follows=follows,
            align=align,
            note=checked_note(reference, caller_id),
            look=look,
        )
        call: Call | decision.Verdict
        try:
            if look or isinstance(audio, Excerpt):
                call = read_free_call(model, audio, channel, encoding)
            else:
                call = Call.read(model, audio, channel, encoding)
            request = Request(request_id, Result, "verify", terms, to_pcm(call.utterance))
        except UnusableAudio as error:  # If kept, it would hold this frame, and so the audio.
            call, request = decision.retry(error), None
        lookout = self._screen.lookout(model)
        with self.counting_unknown():
            return self._change(
                name,
                lambda caller: Attempt(caller, model, cohort, terms, lookout).run(call),
                request,
                ahead=True,
            )

    def confirm(self, name: str, attempt: str, *, request_id: str | None = None) -> Profile:
        """Learn a call that was accepted in the last ten minutes, once another factor passes."""

        model = self.model

        def learn(caller: Caller) -> Profile:
            caller.confirm(model, attempt)
            return caller.describe()

        return self._change(name, learn, Request(request_id, Profile, "confirm", ascii(attempt)))

    def undo(
        self,
        name: str,
        *,
        since: datetime | None = None,
        everything: bool = False,
        request_id: str | None = None,
    ) -> int:
        """Remove the last learned take, or those since a time, or all of them, and count them."""
        if since and everything:
            raise InvalidInput("undo either the takes since a time or all of them, not both")
        if since and since.tzinfo is None:
            since = since.astimezone()

        model = self.model

        def remove(caller: Caller) -> int:
            takes = caller.enrolment.learned
            if since:
                takes = [take for take in takes if take.added_at >= since]
            elif not everything:
                takes = takes[-1:]
            caller.unlearn(model, takes)
            return len(takes)

        return self._change(name, remove, Request(request_id, int, "undo", str(since), everything))

    def stats(self, since: datetime | None = None) -> Stats:
        rate = self.site.impostor_rate(self.security)
        return replace(super().stats(since), security=self.security, impostor_rate=rate)

    def add_encoder(
        self, source: str | Path | None = None, *, cohort: str | Path | None = None
    ) -> EncoderInfo:
        """Use a pretrained encoder for this store from now on, in every process.

        `source` is an ONNX file or a name on Hugging Face, by default that of CAM++. `cohort` is a
        folder of speech, whose speakers stand in for other callers until the store has ten.
        """
        from sayso.verifier.encoders import add_encoder

        info = add_encoder(self.store, self.site.base, source, Path(cohort) if cohort else None)
        self._note_change()
        self.site.current()  # builds the cohort's templates now, so that no call waits for that
        return info

    def _is_free(self, name: str, model: Model) -> bool:
        """Without an encoder, the profile is not read twice only to be refused."""
        with suppress(UnknownProfile):
            return ENCODER in model.scorers and self.profile(name).kind == "free"
        return False
