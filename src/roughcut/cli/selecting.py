"""`roughcut select` and `roughcut evaluate`."""
