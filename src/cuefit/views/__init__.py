"""A result describes itself once, as blocks, which are rendered to the terminal, a notebook or the report."""

REPORT = "report.html"
