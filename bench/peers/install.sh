#!/bin/sh
# Install peers from the package registries into PEERS_DIR:  install.sh [NAME ...]   (default: codex pi vibe vibe2)
# Needs micromamba, uv and iproute2. No peer is run.
set -e
dir=${PEERS_DIR:-$HOME/.cache/talos-peers}
mkdir -p "$dir" && cd "$dir"
[ -d rt ] || micromamba create -y -q -p "$dir/rt" -c conda-forge python=3.12 nodejs=22 ripgrep fd-find
PATH="$dir/rt/bin:$PATH"
from_pypi() { name=$1; shift; [ -d "$name" ] || { uv venv -q -p rt/bin/python "$name"; uv pip install -q --compile-bytecode -p "$name/bin/python" "$@"; }; }
from_npm() { [ -d "$1" ] || npm install --silent --no-audit --no-fund --prefix "$dir/$1" "$2"; }
from_pypi base textual==8.2.8 tiktoken  # the benchmark's repository, and its token counter
# The benchmark has no network, so the counter's vocabulary is fetched now.
TIKTOKEN_CACHE_DIR=${TIKTOKEN_CACHE_DIR:-$dir/tiktoken} base/bin/python -c "import tiktoken; tiktoken.get_encoding('o200k_base')"
[ $# -gt 0 ] || set -- codex pi vibe vibe2
for peer; do
  case $peer in
    vibe) from_pypi vibe mistral-vibe==3.0.2 ;;
    vibe2) from_pypi vibe2 mistral-vibe==2.26.1 ;;
    aider) from_pypi aider aider-chat==0.86.2 ;;
    gptme_tui) from_pypi gptme 'gptme[tui]==0.35.1' ;;
    codex) from_npm codex @openai/codex@0.177.4 ;;
    opencode) from_npm opencode opencode-ai@1.19.5 ;;
    pi) from_npm pi @mariozechner/pi-coding-agent@0.73.1 ;;
    qwen) from_npm qwen @qwen-code/qwen-code@0.24.4 ;;
    *) echo "unknown peer: $peer" >&2; exit 2 ;;
  esac
done
