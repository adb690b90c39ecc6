"""What a report is made of, in no particular format, and how its numbers are written."""
