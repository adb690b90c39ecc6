"""What the report says, once for every format. `report` puts the sections in order."""
