"""A server that runs as a process of its own, behind a reverse proxy."""
