"""`roughcut reducts` and `roughcut scales`."""
