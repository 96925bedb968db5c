"""`select`: the few columns, and their scales, that predict unseen rows best."""
