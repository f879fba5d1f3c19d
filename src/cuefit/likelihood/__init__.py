"""From answers to probabilities: quadrature and its error control. It knows no observer by name."""
