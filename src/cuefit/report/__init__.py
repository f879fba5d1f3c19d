"""Results as a page to read: report.html, and tables in a notebook."""

REPORT = "report.html"
