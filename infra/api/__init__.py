"""The shapes of the public API, shared by the services and the client."""
