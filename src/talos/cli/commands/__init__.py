"""The subcommands. Each is a module of this package, imported only when it is used.

A module has `configure(parser)`, which adds its arguments, and `run(args)`, which returns an exit code or None
for 0, and is a coroutine if it has anything to await. Its docstring is its `--help` text.
"""

COMMANDS = {
    "context": "Show what the model reads, and its size",
    "compact": "Compact the chat now",
    "facts": "List and change the facts to keep",
    "versions": "Read, compare, edit and restore summary versions",
    "chats": "List, search, rename, fork, export and delete chats",
    "diff": "Show what the agent changed",
    "undo": "Take back the agent's changes",
    "library": "Add and search documents",
    "memory": "Read and change what outlives a chat",
    "models": "List models, with windows and prices",
    "key": "Keep a provider's key in the system keyring",
    "usage": "Report tokens and cost by day and model",
    "permissions": "List and remove the rules that you have allowed",
    "trust": "Review and trust this project's settings",
    "config": "Show each setting and its origin, or change one",
    "doctor": "Check the set-up",
    "completion": "Print a completion script for your shell",
}
