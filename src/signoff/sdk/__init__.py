"""What programs hold: the gate, the client, tasks and leases."""
