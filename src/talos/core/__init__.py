"""Frozen types and Protocols. Imports nothing else of talos."""
