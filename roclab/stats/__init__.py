"""The statistics: arrays in, named results out."""
