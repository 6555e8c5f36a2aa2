"""Reading a whole history to find damage, naming what is lost, and repairing what can be."""
