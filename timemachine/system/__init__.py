"""Durable writes, locks, the clock and app folders: the only code that differs between systems."""
