"""How a second copy is kept: packs and a manifest, plain or encrypted, that only one installation writes."""
