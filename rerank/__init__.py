"""The character transformer that reranks a lattice's forms."""
