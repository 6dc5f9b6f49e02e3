"""Writing files: models and tables, each whole or not at all."""
