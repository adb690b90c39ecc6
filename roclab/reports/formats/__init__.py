"""The report as HTML, PDF and XLSX, and the points as CSV."""
