"""Models made of others: mixtures, and the answers to several questions."""
