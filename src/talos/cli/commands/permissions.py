"""List and remove the rules that you have allowed, in this project and in its latest chat.

talos permissions list
talos permissions remove 2
"""

from argparse import ArgumentParser, Namespace

from talos.cli.arguments import add_actions, whole_number
from talos.cli.opening import open_chat
from talos.cli.output import note, table


def configure(parser: ArgumentParser) -> None:
    action = add_actions(parser)
    action("list", "list the rules, numbered from 1")
    action("remove", "remove rule N").add_argument("number", type=whole_number, metavar="N")


async def run(args: Namespace) -> None:
    async with open_chat(args) as chat:
        if args.action == "remove":
            note(f"No longer allowed: {await chat.rules.remove(args.number)}")
        elif rules := await chat.rules.list():
            table([(number, rule.scope, rule.text) for number, rule in enumerate(rules, 1)])
        else:
            note(f'No rules yet; answering a prompt with "always" adds one. The permission is {chat.permission}.')
