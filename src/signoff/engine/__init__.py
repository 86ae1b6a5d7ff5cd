"""The use cases, one a file.

Each reads like the protocol: lock the task, load, let the model decide, write state and event together
through `Change`, then act outside the transaction.
"""
