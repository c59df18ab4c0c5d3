"""Commands on callers."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from sayso.cli import options
from sayso.cli.display import (
    Json,
    count,
    flags,
    print_json,
    print_profile,
    print_profiles,
    print_result,
    progress,
)
from sayso.cli.status import ExitStatus
from sayso.errors import InvalidInput

app = typer.Typer()

NAME_HELP = "The caller: any text, such as an account id."
Name = Annotated[str, Argument(metavar="NAME", help=NAME_HELP)]
# So that a script can pass the same options to each of these commands.
AnyModel = Annotated[str | None, Option("--model", hidden=True)]

STATUS = {"accept": ExitStatus.DONE, "reject": ExitStatus.REJECTED, "retry": ExitStatus.RETRY}


@app.command()
def enroll(
    name: Annotated[str | None, Argument(metavar="NAME", help=NAME_HELP)] = None,
    files: Annotated[
        list[Path] | None, Argument(metavar="FILE...", help="Takes; three are needed.")
    ] = None,
    listed: Annotated[
        Path | None,
        Option("--list", metavar="ENROLL.tsv", help="Many callers. Columns: model, audio, text."),
    ] = None,
    free: Annotated[
        bool, Option("--free", help="Free speech: about 20 s of any talk. Needs an encoder.")
    ] = False,
    digits: Annotated[
        list[str] | None,
        Option("--digits", metavar="DIGITS", help="The digits said: once, or once a file."),
    ] = None,
    phrase: Annotated[
        str | None, Option(metavar="TEXT", help="The words of the pass-phrase, if known.")
    ] = None,
    language: options.Language = None,
    lexicon: options.Lexicon = None,
    consent: Annotated[
        str | None, Option(metavar="TEXT", help="Where the caller's consent is on record.")
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Enrol anew. The old takes serve until the new are whole.")
    ] = False,
    channel: options.Channel = None,
    encoding: options.Encoding = None,
    jobs: options.Jobs = None,
    as_json: Json = False,
    store: options.Store = None,
    model: options.Model = None,
) -> None:
    """Enrol a caller's pass-phrase, digits or free speech, at once or take by take."""
    from sayso.verifier import Verifier

    if name is not None if listed else not files:
        raise InvalidInput("give a name and its files, or else --list")
    described: dict[str, Any] = {
        "free": free,
        "digits": digits or None,
        "phrase": phrase,
        "language": language,
        "lexicon": lexicon,
        "consent": consent,
        "channel": channel,
        "encoding": encoding,
    }
    with Verifier(store, model=model) as verifier:
        if listed:
            from sayso.cli.enrolment_list import enroll_list

            raise typer.Exit(enroll_list(verifier, listed, replace, jobs, as_json, **described))
        profile = verifier.enroll(name or "", files or [], replace=replace, **described)
    if as_json:
        print_json(profile)
    elif profile.takes_needed:
        print(f"Stored for {profile.name}: {progress(profile)}.")
    else:
        print(f"Enrolled {profile.name} with {count(len(profile.takes), 'take')}.")
        for reason, detail in flags(profile).items():
            print(f"{reason}: {detail}")


@app.command()
def challenge(
    name: Name, as_json: Json = False, store: options.Store = None, _: AnyModel = None
) -> None:
    """Print digits for the caller to say. They work once, within two minutes."""
    from sayso.verifier import Registry

    with Registry(store, create=False) as registry:
        issued = registry.challenge(name)
    (print_json if as_json else print)(issued)


@app.command()
def verify(
    name: Name,
    file: Annotated[Path, Argument(metavar="FILE", help="The call.")],
    prompt: Annotated[
        str | None, Option(metavar="DIGITS", help="The digits asked for, if not the challenge.")
    ] = None,
    learn: options.Learn = False,
    follows: Annotated[
        str | None, Option(metavar="ATTEMPT", help="Add the evidence of a borderline attempt.")
    ] = None,
    security: options.Security = "1%",
    reference: Annotated[
        str | None, Option(metavar="TEXT", help="Your own, such as a ticket, for the audit log.")
    ] = None,
    caller_id: Annotated[
        str | None, Option(metavar="NUMBER", help="Who is calling, for the audit log.")
    ] = None,
    channel: options.Channel = None,
    encoding: options.Encoding = None,
    as_json: Json = False,
    store: options.Store = None,
    model: options.Model = None,
) -> None:
    """Check a call. Exit status: 0 accepted, 1 rejected, 2 error, 3 ask the caller again."""
    from sayso.verifier import Verifier

    with Verifier(store, model=model, security=security, learn=learn, create=False) as verifier:
        result = verifier.verify(
            name,
            file,
            prompt=prompt,
            follows=follows,
            reference=reference,
            caller_id=caller_id,
            channel=channel,
            encoding=encoding,
        )
    (print_json if as_json else print_result)(result)
    raise typer.Exit(STATUS[result.decision])


@app.command()
def confirm(
    name: Name,
    attempt: Annotated[str, Argument(metavar="ATTEMPT", help="The id that verify printed.")],
    store: options.Store = None,
    model: options.Model = None,
) -> None:
    """Learn a call accepted in the last ten minutes, once another factor has passed."""
    from sayso.verifier import Verifier

    with Verifier(store, model=model, create=False) as verifier:
        profile = verifier.confirm(name, attempt)
    print(f"The call is a take of {profile.name}.")


@app.command()
def vouch(
    name: Name,
    file: Annotated[Path, Argument(metavar="FILE", help="The password, said on the new phone.")],
    digits: Annotated[
        str | None, Option("--digits", metavar="DIGITS", help="The digits said in it.")
    ] = None,
    channel: options.Channel = None,
    encoding: options.Encoding = None,
    as_json: Json = False,
    store: options.Store = None,
    model: options.Model = None,
) -> None:
    """Add a take for a caller whose phone has changed. Check who they are first: this does not."""
    from sayso.verifier import Verifier

    with Verifier(store, model=model, create=False) as verifier:
        profile = verifier.vouch(name, file, digits=digits, channel=channel, encoding=encoding)
    if as_json:
        print_json(profile)
    else:
        print(f"Added a take to {profile.name}; `sayso undo` removes it.")


@app.command("list")
def list_profiles(
    search: Annotated[
        str | None, Option(metavar="TEXT", help="Part of a name; case and accents do not count.")
    ] = None,
    only: Annotated[
        Literal["locked", "failing", "drifting", "unfinished"] | None,
        Option(help="Just the callers who are so."),
    ] = None,
    as_json: Json = False,
    store: options.Store = None,
    _: AnyModel = None,
) -> None:
    """List the callers."""
    from sayso.store import NoStore
    from sayso.verifier import Registry

    try:
        with Registry(store, create=False) as registry:
            profiles = registry.profiles(search=search, only=only)
    except NoStore as error:
        print(f"sayso: {error}", file=sys.stderr)
        profiles = []
    (print_json if as_json else print_profiles)(profiles)


@app.command()
def show(
    name: Name, as_json: Json = False, store: options.Store = None, _: AnyModel = None
) -> None:
    """Show a caller's state, and their enrolled and learned takes."""
    from sayso.verifier import Registry

    with Registry(store, create=False) as registry:
        profile = registry.profile(name)
    (print_json if as_json else print_profile)(profile)


@app.command()
def undo(
    name: Name,
    since: options.Since = None,
    everything: Annotated[bool, Option("--all", help="All of them.")] = False,
    store: options.Store = None,
    model: options.Model = None,
) -> None:
    """Remove the last learned take, or more. Enrolment takes always stay."""
    from sayso.verifier import Verifier

    start = options.parse_since(since)
    with Verifier(store, model=model, create=False) as verifier:
        removed = verifier.undo(name, since=start, everything=everything)
    print(f"Removed {count(removed, 'learned take')} from {name}.")


@app.command()
def unlock(name: Name, store: options.Store = None, _: AnyModel = None) -> None:
    """Forget a caller's failed tries."""
    from sayso.verifier import Registry

    with Registry(store, create=False) as registry:
        registry.unlock(name)
    print(f"Unlocked {name}.")


@app.command()
def delete(name: Name, store: options.Store = None, _: AnyModel = None) -> None:
    """Erase a caller's takes, voiceprint and fingerprints."""
    from sayso.verifier import Registry

    with Registry(store, create=False) as registry:
        registry.delete(name)
    print(f"Deleted {name}.")
