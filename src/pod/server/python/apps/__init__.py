"""The apps and plain handlers that are loaded into the process of the wrapper."""
