"""Times talos beside other agents, in a pseudo-terminal against a mock model."""
