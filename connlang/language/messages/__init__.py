"""Sets of messages, and the flat form in which a network is given one."""
