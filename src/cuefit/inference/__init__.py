"""From probabilities to estimates: parameters, fitting, intervals and comparison."""
