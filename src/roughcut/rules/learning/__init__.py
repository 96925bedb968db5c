"""Rules from counted blocks: faithful ones that repeat the table, and smoothed ones for new rows."""
