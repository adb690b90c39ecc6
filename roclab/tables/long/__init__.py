"""Tables with several rows for each subject, brought to one row for each."""
