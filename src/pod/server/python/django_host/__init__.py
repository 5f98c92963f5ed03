"""A folder of its own, since a command has it on PYTHONPATH."""
