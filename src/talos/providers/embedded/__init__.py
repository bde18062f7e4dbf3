"""The provider `local`: a GGUF model that talos fetches and runs itself."""
