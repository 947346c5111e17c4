"""A subject's weights, the order of its training items, and the stages that it goes through."""
