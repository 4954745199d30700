"""Real storage and messaging connections over Soft-RoCE, one protocol to a module."""
