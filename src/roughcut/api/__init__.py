"""The functions that users call: options in, one search, a result out."""
