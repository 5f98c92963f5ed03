"""Commands that run to their end. See protocol/command.ts."""
