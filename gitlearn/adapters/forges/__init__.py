"""The services that host a remote and its pull requests."""
