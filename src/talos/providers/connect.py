"""Opens a model by its name."""

from talos.core.providers import Provider
from talos.providers.endpoint import model_endpoint
from talos.providers.served import ServedModel
from talos.settings.schema import Settings


def open_provider(settings: Settings, model: str) -> Provider:
    """Touches neither disk nor network. Raises TalosError for a name or an address that cannot be right."""
    endpoint = model_endpoint(settings, model)
    if endpoint.provider == "local":
        from talos.providers.embedded.model import EmbeddedModel

        return EmbeddedModel(endpoint)
    return ServedModel(endpoint)
