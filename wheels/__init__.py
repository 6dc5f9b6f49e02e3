"""How the Linux wheels are built and checked; see README.md in this folder."""
