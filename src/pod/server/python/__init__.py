"""The wrapper of a Python function. In the zip, this package is `_sless_wrapper`.

sless's runtime loads `entry`, which takes the runtime's port and replaces the process with `main`. That runs uvicorn,
with `front` before one of `apps` or before a `command`. A job never listens, and needs only the standard library.
"""
