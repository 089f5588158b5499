"""What the timed sections share: agents, a model server, fixtures and clocks."""
