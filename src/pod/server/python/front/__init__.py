"""What every call passes before it reaches the app."""
