import pytest

from talos.core.errors import TalosError
from talos.workspace.masking import MASK, environment_values, file_values, mask, mask_shapes
from talos.workspace.secrets import is_secret

KEY = "q7Zp2-not-a-real-key-81"
PEM = "-----BEGIN {0}-----\nQUJDREVGR0hJSktMTU5PUFFSU1RVVldY\n-----END {0}-----\n"


@pytest.mark.parametrize(
    ("name", "text", "secret"),
    [
        *((name, "", True) for name in (".env", ".ENV", ".env.local", "prod.env", "id_rsa", "credentials.json")),
        *((name, "", False) for name in (".env.example", ".env.sample", "id_rsa.pub", "secrets.py", "env.py")),
        ("tls.pem", PEM.format("PRIVATE KEY"), True),
        ("tls.pem", PEM.format("CERTIFICATE"), False),
        (".npmrc", "//host/:_authToken=abc", True),
        (".npmrc", "save-exact=true", False),
    ],
)
def test_secret_files_are_told_from_their_lookalikes(project, name, text, secret):
    (project / name).write_text(text)
    (project / "link").symlink_to(name)
    assert is_secret(project / name) == is_secret(project / "link") == secret


def test_a_virtual_environment_named_env_is_no_secret_and_credential_folders_are(project, home):
    (project / ".env").mkdir()
    assert not is_secret(project / ".env") and is_secret(home / ".aws/config") and is_secret(home / "talos/talos.db")


@pytest.mark.parametrize(("codec", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_secret_values_are_masked_and_plain_settings_are_not(project, codec, end):
    lines = [f'export KEY="{KEY}"', "DB=postgres://app:s3cr3t!x@db/shop", "DB_PASSWORD=postgres", "MODE=development"]
    (project / ".env").write_bytes(
        end.join([*lines, "PORT=3000", "MODEL=claude-sonnet-4-5", "X=a1b2c3d4e5f6g7h8i9"]).encode(codec)
    )
    values = file_values(project / ".env")
    innocent = "postgres development 3000 claude-sonnet-4-5"
    assert mask(innocent, values) == innocent
    assert mask(f"{KEY} s3cr3t!x DB_PASSWORD=postgres a1b2c3d4e5f6g7h8i9", values) == " ".join([MASK] * 4)


def test_of_the_environment_only_secrets_are_masked():
    environment = {
        "GITHUB_TOKEN": KEY,
        "GIT_AUTHOR_NAME": "Ada Lovelace",
        "SSH_AUTH_SOCK": "/run/a/s",
        "PWD": "/shop12",
    }
    assert environment_values(environment) == {KEY}


def test_keys_are_known_by_their_shape_and_code_is_left_alone():
    assert "QUJD" not in mask_shapes(PEM.format("PRIVATE KEY"))
    assert mask_shapes(f"x ghp_{'a1' * 18} y") == f"x {MASK} y"
    assert mask_shapes("https://me:0123456789abcdef@host/x") == f"https://me:{MASK}@host/x"
    code = "API_KEY=os.environ.get('K1')\nTOKEN=$OTHER_TOKEN_1234\nrisk-assessment-of-2024-for-the-whole-department"
    assert mask_shapes(code) == code


@pytest.mark.parametrize("sandbox", [True, False])
async def test_a_key_reaches_no_request_unapproved(request, start, project, git, monkeypatch, sandbox):
    if not sandbox:
        request.getfixturevalue("no_sandbox")
    monkeypatch.setenv("OPENAI_API_KEY", "provider-key-123")
    (project / ".env").write_text(f"SHOP_KEY={KEY}\n")
    (project / ".env.example").write_text("SHOP_KEY=fill-me-in\n")
    (project / "notes").symlink_to(".env")
    git("add", "-A")
    git("commit", "-m", "oops")
    agent = await start(interactive=False)
    await agent.turn(
        *(("read", {"path": path}) for path in (".env", "notes", ".env.example")),
        *(("search", {"pattern": "SHOP", "path": path}) for path in (".", ".env")),
        ("edit", {"path": ".env", "old": "SHOP_KEY = q", "new": ""}),
        *(("shell", {"command": each}) for each in ("cat .env", "grep -r SHOP .", "git show", "git diff", "env")),
    )
    with pytest.raises(TalosError, match="holds secrets"):
        await agent.chat.ask("See @.env and @notes")
    assert "fill-me-in" in agent.sent and f"SHOP_KEY={MASK}" in agent.sent
    for secret in (KEY, "provider-key-123", "OPENAI_API_KEY"):
        assert secret not in agent.sent + repr(agent.events)


async def test_an_approved_file_is_read_but_a_providers_key_stays_out_of_the_log(start, project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "provider-key-123")
    (project / ".env").write_text(f"SHOP_KEY={KEY}\nOPENAI_API_KEY=provider-key-123\n")
    agent = await start()
    agent.answers = ["once"]
    assert (await agent.call("read", path=".env")).text == f"SHOP_KEY={KEY}\nOPENAI_API_KEY={MASK}\n"


async def test_a_secret_that_a_command_creates_is_masked_in_its_own_output(start):
    agent = await start("full")
    result = await agent.shell("echo PASS=$((6 * 7))-fresh > .env; cat .env")
    assert "42-fresh" not in agent.sent + result.trace.detail


def test_a_secret_file_saved_as_utf16_is_still_one(project):
    (project / ".npmrc").write_text("//registry.invalid/:_authToken=Zx81Qw72Er63Ty54\r\n", "utf-16")
    assert is_secret(project / ".npmrc") and "Zx81Qw72Er63Ty54" in file_values(project / ".npmrc")
