"""Says how an import differs from what came before it."""
