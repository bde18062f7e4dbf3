import pytest

from talos.settings.load import load_settings


@pytest.fixture
def user_config(home):
    return home / "talos/config.toml"


@pytest.fixture
def project_config(project):
    (project / ".talos").mkdir()
    return project / ".talos/config.toml"


@pytest.fixture
def load(project):
    return lambda **flags: load_settings(project, flags)
