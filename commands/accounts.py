"""Defines the commands for accounts. Commands need no account: whoever can open the workspace may do anything."""

import sys
from typing import Annotated

from typer import Argument, Option, prompt

from commands.options import Commands
from commands.printing import print_table, remark
from db.workspace import accounts
from db.workspace.access import Role
from db.workspace.store import Store

app = Commands()
user_app = Commands(help="Add, list, change and remove the app's accounts.", no_args_is_help=True)
app.add_typer(user_app, name="user")


@user_app.command()
def add(
    store: Store,
    name: str,
    role: Annotated[Role, Option(help="A viewer reads, an annotator also labels, an admin does all.")] = "viewer",
) -> None:
    """Add an account. Its password is asked for, or read from standard input."""
    accounts.add(store, name, role, _password())
    remark(f"Added {name!r} as {role} to {store.backend.title}. Everyone now has to sign in there.")


@user_app.command("list")
def list_accounts(store: Store) -> None:
    """List the accounts."""
    found = accounts.all_accounts(store)
    rows = [(one.name, one.role, "yes" * one.has_api_token, one.created_at.astimezone().date()) for one in found]
    print_table(["name", "role", "API token", "added"], rows)


@user_app.command("role")
def change_role(store: Store, name: str, role: Annotated[Role, Argument()]) -> None:
    """Change an account's role. It holds at once, in open pages too."""
    accounts.set_role(store, name, role)


@user_app.command()
def password(store: Store, name: str) -> None:
    """Set a new password, and sign the account out of every browser."""
    accounts.set_password(store, name, _password())


@user_app.command()
def token(
    store: Store,
    name: str,
    revoke: Annotated[bool, Option("--revoke", help="End the present token, and make no other.")] = False,
) -> None:
    """Print a new token for the API. The account's earlier one stops working."""
    if made := accounts.renew_api_token(store, name, revoke=revoke):
        print(made)


@user_app.command()
def remove(store: Store, name: str) -> None:
    """Remove an account. Its labels stay."""
    accounts.remove(store, name)
    if not accounts.all_accounts(store):
        remark("That was the last account. The app now serves this machine alone, with no sign-in.")


def _password() -> str:
    if sys.stdin.isatty():
        return prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    return sys.stdin.readline().rstrip("\r\n")
