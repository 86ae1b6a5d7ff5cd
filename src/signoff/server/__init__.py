"""The served gate: the API, the inbox, and knowing who is calling."""
