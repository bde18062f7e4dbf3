"""Keep a provider's key in the system keyring. It is asked for, or read from a pipe, and checked first.

talos key set anthropic
talos key list
talos key remove anthropic
"""

import asyncio
import getpass
import sys
from argparse import ArgumentParser, Namespace

from talos.cli.arguments import add_actions
from talos.cli.opening import open_settings
from talos.cli.output import note, table
from talos.providers import keys
from talos.providers.discover import known_endpoints
from talos.providers.endpoint import provider_endpoint
from talos.providers.setup import connect_key

LONGEST = 16_384


def configure(parser: ArgumentParser) -> None:
    action = add_actions(parser)
    action("list", "show where each provider's key comes from")
    action("set", "check a key and save it").add_argument("provider", metavar="PROVIDER")
    action("remove", "remove a saved key").add_argument("provider", metavar="PROVIDER")


def run(args: Namespace) -> int:
    _, settings = open_settings(args)
    if args.action not in ("set", "remove"):
        sources = [(endpoint, keys.key_source(endpoint)) for endpoint in known_endpoints(settings)]
        table([(endpoint.provider, source or "none") for endpoint, source in sources if source or endpoint.needs_key])
        return 0
    endpoint = provider_endpoint(settings, args.provider)
    if args.action == "remove":
        keys.forget_key(endpoint)
        note(f"The key for {endpoint.host} is removed.")
        return 0
    if sys.stdin.isatty():
        value = getpass.getpass(f"Key for {endpoint.host}: ")
    else:
        value = sys.stdin.buffer.readline(LONGEST).decode("utf-8-sig", "replace")
    connected = asyncio.run(connect_key(settings, args.provider, value))
    if not keys.is_saved(endpoint):
        note(f"The key works, but there is no system keyring to keep it in. Set {keys.variable(endpoint)} instead.")
        return 1
    note(connected.note or f"The key is saved. Try: talos --model {connected.model}")
    return 0
