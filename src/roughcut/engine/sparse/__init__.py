"""Tables in which each column has one code in nearly all rows. Only the other cells are held."""
