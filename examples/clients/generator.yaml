# Settings for openapi-python-client.
literal_enums: true # "higher", rather than MarkerDirection.HIGHER
