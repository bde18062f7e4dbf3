import os
from collections import Counter
from pathlib import Path

import pytest

from talos.tui.actions import ACTIONS
from talos.tui.help import tables
from talos.tui.registry import FIXED, Registry

PAGE = Path(__file__).parents[2] / "docs" / "keys-and-commands.md"
START, END = "<!-- from the registry -->\n", "<!-- end -->\n"


def test_no_two_actions_share_a_name_or_a_key():
    names = Counter(name for action in ACTIONS for name in (action.name, *action.aliases))
    keys = Counter([*FIXED, *(key for action in ACTIONS for key in action.keys)])
    assert [each for counts in (names, keys) for each, count in counts.items() if count > 1] == []


def test_the_manual_lists_what_the_registry_holds():
    """UPDATE_DOCS=1 writes it."""
    before, _, rest = PAGE.read_text().partition(START)
    expected = before + START + tables(Registry(ACTIONS)) + END + rest.partition(END)[2]
    if os.environ.get("UPDATE_DOCS"):
        PAGE.write_text(expected)
    assert PAGE.read_text() == expected


def test_a_rebound_action_loses_its_old_key_and_takes_the_new_one_from_its_owner():
    registry = Registry(ACTIONS)
    assert registry.rebind({"compact": "F3, Shift+Ctrl+PgUp", "suspend": ""}) == []
    assert registry.labels("compact") == ["F3", "Ctrl+Shift+PgUp"]
    assert registry.labels("facts") == registry.labels("suspend") == []
    assert "f2" not in registry.keys


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ({"compcat": "f9"}, "no such action"),
        ({"compact": "c"}, "needed for typing"),
        ({"compact": "ctrl+j"}, "needed for typing"),
        ({"compact": "control-k"}, "is not a key"),
        ({"new": "f9", "compact": "f9"}, "already given to new"),
    ],
)
def test_a_bad_binding_is_explained_and_leaves_the_default(wanted, cause):
    registry = Registry(ACTIONS)
    [problem] = registry.rebind(wanted)
    assert cause in problem
    assert registry.labels("compact") == ["F2"]


def test_an_exact_name_comes_before_longer_ones_and_other_agents_names_are_found():
    registry = Registry(ACTIONS)
    assert [action.name for action in registry.matching("fact")][:2] == ["fact", "facts"]
    assert registry.matching("mode")[0].name == "mode"
    assert registry.matching("clea")[0].name == "new"
