"""A strict model server on loopback, which speaks all four protocols and refuses what real servers refuse."""

from tests.fake.script import Received, Refusal, Scripted
from tests.fake.server import FakeServer

__all__ = ["FakeServer", "Received", "Refusal", "Scripted"]
