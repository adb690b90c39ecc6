"""What every route shares: access, bodies, errors, limits and the OpenAPI description."""
