"""Model servers: wire protocols, the catalogue and retries."""
