"""One recipe per peer: commands, config files (relative to a scratch HOME), environment.

All use a model named mock-model with a 128k window; telemetry and update checks are off.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(os.environ.get("PEERS_DIR", Path.home() / ".cache/talos-peers"))
SCRATCH = ROOT / "scratch"  # codex wants its home outside the temporary folder
PORT, WINDOW = 8765, 128000
URL = f"http://127.0.0.1:{PORT}/v1"
SITE = "lib/python3.12/site-packages"
VOCABULARY = {"TIKTOKEN_CACHE_DIR": os.environ.get("TIKTOKEN_CACHE_DIR", str(ROOT / "tiktoken"))}
TERMINAL = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}
Recipe = dict[str, Any]


def talos(repo: Path) -> Recipe:
    exe = os.environ.get("TALOS_BIN") or str(Path(sys.executable).with_name("talos"))
    return {
        "tui": [exe],
        "headless": [exe, "-p"],
        "read": ("read", {"path": "NOTE.txt"}),
        "files": {},
        "env": {
            "TALOS_MODEL": "compat/mock-model",
            "TALOS_BASE_URL": URL,
            "TALOS_WINDOW": str(WINDOW),
            "TALOS_OFFLINE": "1",
            **VOCABULARY,
        },
    }


def vibe(repo: Path, venv: str = "vibe") -> Recipe:
    exe = f"{ROOT}/{venv}/bin/vibe"
    return {
        "tui": [exe, "--trust"],
        "headless": [exe, "--trust", "-p"],
        "env": {"VIBE_CLI": "python"} if venv == "vibe2" else {},
        "read": ("read_file", {"path": f"{repo}/NOTE.txt"}),
        "files": {
            ".vibe/config.toml": f"""
active_model = "mock"
enable_telemetry = false
enable_update_checks = false
enable_auto_update = false
enable_connectors = false
[experiments]
enable = false
[[providers]]
name = "mock"
api_base = "{URL}"
api_key_env_var = "MOCK_KEY"
[[models]]
name = "mock-model"
provider = "mock"
alias = "mock"
auto_compact_threshold = 115000
"""
        },
    }


def vibe2(repo: Path) -> Recipe:
    return vibe(repo, "vibe2")


def aider(repo: Path) -> Recipe:
    cmd = [
        f"{ROOT}/aider/bin/aider",
        "--model",
        "openai/mock-model",
        "--edit-format",
        "diff",
        "--read",
        "AGENTS.md",
        "--map-tokens",
        "4096",
        "--no-analytics",
        "--no-check-update",
        "--no-show-release-notes",
        "--no-show-model-warnings",
        "--no-gitignore",
        "--no-detect-urls",
    ]
    meta = {
        "openai/mock-model": {
            "max_input_tokens": WINDOW,
            "max_output_tokens": 8192,
            "litellm_provider": "openai",
            "mode": "chat",
        }
    }
    return {
        "tui": cmd,
        "headless": [*cmd, "-m"],
        "read": None,
        "files": {".aider.model.metadata.json": meta},
        "env": {"OPENAI_API_BASE": URL, "OPENAI_API_KEY": "mock", "LITELLM_LOCAL_MODEL_COST_MAP": "True"},
    }


def gptme(repo: Path, exe: str = "gptme") -> Recipe:
    args = ["-m", "local/mock-model", "--tool-format", "tool", "--no-confirm"]
    name = ["--name", "{unique}"] if exe == "gptme" else []  # skips the conversation picker
    return {
        "tui": [f"{ROOT}/gptme/bin/{exe}", *args, *name],
        "headless": [f"{ROOT}/gptme/bin/gptme", *args, "-n"],
        "read": ("shell", {"command": "cat NOTE.txt"}),
        "files": {},
        "env": {"OPENAI_BASE_URL": URL, "GPTME_TELEMETRY_ENABLED": "false", **VOCABULARY},
    }


def gptme_tui(repo: Path) -> Recipe:
    return gptme(repo, "gptme-tui")


def codex(repo: Path) -> Recipe:
    exe = f"{ROOT}/codex/node_modules/.bin/codex"
    return {
        "tui": [exe],
        "headless": [exe, "exec"],
        "env": {},
        "read": ("exec_command", {"cmd": "cat NOTE.txt"}),
        "files": {
            ".codex/config.toml": f"""
model = "mock-model"
model_provider = "mock"
model_context_window = {WINDOW}
check_for_update_on_startup = false
[analytics]
enabled = false
[feedback]
enabled = false
[otel]
metrics_exporter = "none"
[features]
daemon_updates = false
plugins = false  # would sync a catalogue from the network
[model_providers.mock]
name = "mock"
base_url = "{URL}"
wire_api = "responses"
env_key = "MOCK_KEY"
[projects."{repo}"]
trust_level = "trusted"
"""
        },
    }


def opencode(repo: Path) -> Recipe:
    exe = f"{ROOT}/opencode/node_modules/.bin/opencode"
    config = {
        "model": "mock/mock-model",
        "autoupdate": False,
        "share": "disabled",
        "enabled_providers": ["mock"],
        "provider": {
            "mock": {
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": URL, "apiKey": "mock"},
                "models": {"mock-model": {"limit": {"context": WINDOW, "output": 8192}}},
            }
        },
    }
    env = {f"OPENCODE_DISABLE_{x}": "1" for x in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")}
    return {
        "tui": [exe],
        "headless": [exe, "run"],
        "env": env,
        "read": ("read", {"filePath": f"{repo}/NOTE.txt"}),
        "files": {".config/opencode/opencode.json": config},
    }


def pi(repo: Path) -> Recipe:
    exe = f"{ROOT}/pi/node_modules/.bin/pi"
    provider = {
        "baseUrl": URL,
        "api": "openai-completions",
        "apiKey": "mock",
        "models": [{"id": "mock-model", "contextWindow": WINDOW, "maxTokens": 8192}],
    }
    return {
        "tui": [exe],
        "headless": [exe, "-p"],
        "env": {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"},
        "read": ("read", {"path": "NOTE.txt"}),
        "files": {
            ".pi/agent/models.json": {"providers": {"mock": provider}},
            ".pi/agent/settings.json": {"defaultProvider": "mock", "defaultModel": "mock-model"},
        },
    }


def qwen(repo: Path) -> Recipe:
    exe = f"{ROOT}/qwen/node_modules/.bin/qwen"
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "model": {"name": "mock-model", "generationConfig": {"contextWindowSize": WINDOW}},
    }
    return {
        "tui": [exe],
        "headless": [exe, "-p"],
        "read": ("read_file", {"file_path": f"{repo}/NOTE.txt"}),
        "files": {".qwen/settings.json": settings},
        "env": {
            "OPENAI_BASE_URL": URL,
            "OPENAI_API_KEY": "mock",
            "OPENAI_MODEL": "mock-model",
            "QWEN_CODE_DISABLE_PRECONNECT": "1",
        },
    }


PEERS = {f.__name__: f for f in (talos, codex, pi, vibe, vibe2, gptme_tui, aider, opencode, qwen)}


def isolate() -> None:
    """Re-run this program in a network namespace that has only loopback."""
    if not os.environ.get("PEER_ISOLATED"):
        flags = "-n" if os.geteuid() == 0 else "-rn"
        os.execvpe(
            "unshare", ["unshare", flags, sys.executable, *sys.orig_argv[1:]], {**os.environ, "PEER_ISOLATED": "1"}
        )
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "not in a loopback-only namespace"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def prepare(name: str) -> Recipe:
    """A fresh HOME and git repository (Textual's sources and a 2 KB AGENTS.md); returns the recipe."""
    base = SCRATCH / name
    shutil.rmtree(base, ignore_errors=True)
    home, repo = base / "home", base / "repo"
    shutil.copytree(ROOT / "base" / SITE / "textual", repo / "textual", ignore=shutil.ignore_patterns("__pycache__"))
    rules = "".join(
        f"- Rule {i}: keep functions short, add a test for each change, and run the linter first.\n" for i in range(23)
    )
    (repo / "AGENTS.md").write_text("# Project rules AGENTSMARK\n\n" + rules)
    (repo / "NOTE.txt").write_text("NOTEMARK is the content of the note.\n")
    recipe = PEERS[name](repo)
    for path, value in {
        ".gitconfig": "[user]\nname = Bench\nemail = bench@example.invalid\n",
        **recipe["files"],
    }.items():
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_text(value if isinstance(value, str) else json.dumps(value))
    (base / "tmp").mkdir()
    env = {
        "HOME": str(home),
        "TMPDIR": str(base / "tmp"),
        "PATH": f"{ROOT}/rt/bin:/usr/bin:/bin",
        "SHELL": "/bin/bash",
        **TERMINAL,
        "MOCK_KEY": "mock",
        "DO_NOT_TRACK": "1",
        "npm_config_offline": "true",
        **recipe["env"],
    }
    subprocess.run("git init -qb main && git add -A && git commit -qm start", shell=True, cwd=repo, env=env, check=True)
    return {**recipe, "env": env, "repo": repo, "base": base}
