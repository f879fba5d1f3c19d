"""The options that commands share with each other, and with the explorer's fitting page."""
