"""What participants answered and were told: categories, estimates, keys, codes and times."""
