"""The rules of the protocol as pure code: no I/O and no clock."""
