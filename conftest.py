"""Fixtures that live beside the tests of their part, and that other tests use too."""

pytest_plugins = ["tests.tools.driver"]
