from talos.workspace import rules
from tests.cli.running import talos


def test_rules_are_listed_and_removed(project):
    rules.revise(project, lambda _: [rules.Rule("unsandboxed", "git push"), rules.Rule("read", "/opt/docs")])
    assert "git push" in talos("permissions", "remove", 1).stderr
    assert talos("permissions").stdout.split() == ["1", "always", "read", "files", "in", "/opt/docs"]
    assert "no rule 2" in talos("permissions", "remove", 2, code=1).stderr
