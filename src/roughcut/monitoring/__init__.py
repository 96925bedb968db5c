"""`check`: how new rows differ from those that a model was trained on, and how it does on them."""
