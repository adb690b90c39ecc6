"""The statistics: arrays in, frozen dataclasses out, one method a file."""
