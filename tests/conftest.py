import pytest


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    """Fixtures that outlive a test must not touch the real desktop state either."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEGUE_HOME", str(tmp_path_factory.mktemp("home")))
        for name in ("MPD_HOST", "MPD_PORT"):  # nor the MPD of whoever runs the tests
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(autouse=True)
def segue_home(tmp_path_factory, monkeypatch):
    """Each test has desktop state of its own."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SEGUE_HOME", str(home))
    return home
