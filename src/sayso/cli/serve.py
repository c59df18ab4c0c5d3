"""`sayso serve` and `sayso keys`."""

import os
from typing import Annotated

import typer
from typer import Argument, Option

from sayso.cli import options
from sayso.errors import InvalidInput, needs_extra
from sayso.server.settings import MAX_CALLS, MAX_REQUESTS, Settings

app = typer.Typer()
keys = typer.Typer(help="Create, list and revoke the server's API keys.", no_args_is_help=True)
app.add_typer(keys, name="keys")


@app.command()
def serve(
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = Settings.host,
    port: Annotated[int, Option(min=1, max=65535, metavar="N")] = Settings.port,
    workers: Annotated[int, Option(min=1, metavar="N", help="Processes: one a core.")] = 1,
    audiosocket_port: Annotated[
        int | None, Option(min=1, max=65535, metavar="N", help="Also listen for Asterisk.")
    ] = None,
    public_url: Annotated[
        str | None,
        Option(envvar="SAYSO_PUBLIC_URL", metavar="URL", help="The address that Twilio signs."),
    ] = None,
    max_requests: Annotated[
        int, Option(min=1, metavar="N", help="Requests at once, in each worker.")
    ] = MAX_REQUESTS,
    max_calls: Annotated[
        int, Option(min=1, metavar="N", help="Live calls at once, in each worker.")
    ] = MAX_CALLS,
    store: options.Store = None,
    model: options.Model = None,
    security: options.Security = Settings.security,
    learn: options.Learn = Settings.learn,
) -> None:
    """Serve the HTTP API, telephone streams and a browser page.

    With TWILIO_AUTH_TOKEN set, Twilio's streams must carry its signature.
    """
    with needs_extra("server"):
        from sayso.server import launch

    launch.serve(
        Settings(
            store=store,
            model=model,
            security=security,
            learn=learn,
            host=host,
            port=port,
            workers=workers,
            audiosocket_port=audiosocket_port,
            public_url=public_url,
            twilio_token=os.environ.get("TWILIO_AUTH_TOKEN"),
            max_requests=max_requests,
            max_calls=max_calls,
        )
    )


@keys.command("create")
def create_key(
    label: Annotated[str, Argument(help="A note of who will hold it.")] = "",
    verify_only: Annotated[
        bool, Option("--verify-only", help="It cannot enrol or delete, and sees no scores.")
    ] = False,
    enroll_only: Annotated[
        bool,
        Option("--enroll-only", help="It enrols and verifies, but cannot read, replace or delete."),
    ] = False,
    store: options.Store = None,
) -> None:
    """Make a key and print it. It cannot be shown again."""
    from sayso.store import Store, api_keys

    if verify_only and enroll_only:
        raise InvalidInput("a key has one role; one that enrols can also verify")
    role = api_keys.Role("verify" if verify_only else "enroll" if enroll_only else "admin")
    with Store(store) as opened:
        print(api_keys.create_key(opened, label, role))


@keys.command("list")
def list_keys(store: options.Store = None) -> None:
    """Each key's id, role, date and label."""
    from sayso.store import Store, api_keys

    with Store(store, create=False) as opened:
        for key in api_keys.list_keys(opened):
            role = "revoked" if key.revoked else key.role
            print(f"{key.id:8}  {role:7}  {key.created_at:%Y-%m-%d}  {key.label}".rstrip())


@keys.command("revoke")
def revoke_key(
    key_id: Annotated[str, Argument(metavar="ID", help="From `sayso keys list`.")],
    store: options.Store = None,
) -> None:
    """Stop a key working, at once and on every server."""
    from sayso.store import Store, api_keys

    with Store(store, create=False) as opened:
        api_keys.revoke_key(opened, key_id)
    print(f"Revoked {key_id}.")
