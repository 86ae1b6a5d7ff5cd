"""The use cases, and the boundary around them.

A front end (`cli`, `demo`, `server`, `integrations`, `insight`) has four ways in:

- `operations`: everything that a caller can do. Each use case takes the caller and checks their role.
- `queries`: everything that can be read, cut down to what the caller may see.
- `sign_in`: from a token, a password, a link or an identity provider to a caller.
- `maintenance`: upkeep for code that has the database, such as the worker, exports, erasing and key rotation.

A front end imports no other part of the engine, and never `store`. It passes `Core` on and reads nothing from it.
import-linter checks the imports, and tests/test_boundary.py checks the use of `Core`.

A use case locks the task, loads, lets the model decide, writes the state and its event together through `Change`,
and then acts outside the transaction.
"""
