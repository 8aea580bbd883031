"""Who may use the app. Commands need no account: whoever can open the workspace may do anything."""

import sys
from typing import Annotated

from typer import Argument, Option, Typer, prompt

from commands.options import DatasetName, Db
from commands.printing import print_table, remark
from db.workspace import accounts
from db.workspace.access import Role
from workflows.workspace import open_store

app = Typer()
user_app = Typer(help="Add, list, change and remove the app's accounts.", no_args_is_help=True)
app.add_typer(user_app, name="user")


@user_app.command()
def add(
    name: str,
    role: Annotated[Role, Option(help="A viewer reads, an annotator also labels, an admin does all.")] = "viewer",
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """Add an account. Its password is asked for, or read from standard input."""
    store = open_store(db)
    accounts.add(store, name, role, _password())
    remark(f"Added {name!r} as {role} to {store.backend.title}. Everyone now has to sign in there.")


@user_app.command("list")
def list_accounts(db: Db = None, dataset: DatasetName = "default") -> None:
    """List the accounts."""
    found = accounts.all_accounts(open_store(db))
    rows = [(one.name, one.role, "yes" * one.has_api_token, one.created_at.astimezone().date()) for one in found]
    print_table(["name", "role", "API token", "added"], rows)


@user_app.command("role")
def change_role(name: str, role: Annotated[Role, Argument()], db: Db = None, dataset: DatasetName = "default") -> None:
    """Change an account's role. It holds at once, in open pages too."""
    accounts.set_role(open_store(db), name, role)


@user_app.command()
def password(name: str, db: Db = None, dataset: DatasetName = "default") -> None:
    """Set a new password, and sign the account out of every browser."""
    accounts.set_password(open_store(db), name, _password())


@user_app.command()
def token(
    name: str,
    revoke: Annotated[bool, Option("--revoke", help="End the present token, and make no other.")] = False,
    db: Db = None,
    dataset: DatasetName = "default",
) -> None:
    """Print a new token for the API. The account's earlier one stops working."""
    if made := accounts.renew_api_token(open_store(db), name, revoke=revoke):
        print(made)


@user_app.command()
def remove(name: str, db: Db = None, dataset: DatasetName = "default") -> None:
    """Remove an account. Its labels stay."""
    store = open_store(db)
    accounts.remove(store, name)
    if not accounts.all_accounts(store):
        remark("That was the last account. The app now serves this machine alone, with no sign-in.")


def _password() -> str:
    if sys.stdin.isatty():
        return prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    return sys.stdin.readline().rstrip("\r\n")
