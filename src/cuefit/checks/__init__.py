"""How a fit stands against the answers, and what would mend it."""
