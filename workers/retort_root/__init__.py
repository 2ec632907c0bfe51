"""Runs Python and C++ cells in one ROOT process, for the server in src/server/root/."""
