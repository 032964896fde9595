"""RUL from the history of one health index: Wiener's and Paris's laws, with or without a fleet."""
