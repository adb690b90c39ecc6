"""The routes of the API, one resource to a module."""
