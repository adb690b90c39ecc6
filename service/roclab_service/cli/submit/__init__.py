"""`roclab submit`: sends studies to a service, through its public API alone."""
