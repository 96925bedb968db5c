"""The points model: each bin of each kept column has points, and a row's points add up."""
