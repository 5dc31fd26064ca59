"""What a user holds: the command line, the Python client, the launcher and a simulated fleet."""
