"""The one open port: keys, limits, routing and the OpenAPI document."""
