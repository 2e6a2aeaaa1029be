"""Leases give one test exclusive use of something on the server, across workers and machines."""
