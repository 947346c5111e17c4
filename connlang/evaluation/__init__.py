"""Tests of a network: prediction, production, priming, lesions and clusters, and the claims about them."""
