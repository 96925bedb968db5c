"""Learn a ladder; map values to codes; describe a scale."""
