"""What a guard decides without starting a script: `files`, `runs`, the packs and `redact`."""
