"""What `signoff serve gate:gate` serves. It has no tools, because they run in the chat's backend."""

from signoff import Gate

# A refund is looked up after this many seconds with no heartbeat from the backend. The default is 30.
gate = Gate(executor_timeout=4)
