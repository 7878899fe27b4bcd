"""Ports of the networks to PyTorch: `python -m peers.networks NAME NOTES_FILE` serves one."""
