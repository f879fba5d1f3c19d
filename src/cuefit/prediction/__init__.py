"""What a model with fixed parameters perceives and answers."""
