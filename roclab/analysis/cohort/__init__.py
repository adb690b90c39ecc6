"""Who is in a study: each row's class and group, and who is left out and why."""
