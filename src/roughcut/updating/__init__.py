"""Tables that grow, and what is still known about them afterwards (DADAS)."""
