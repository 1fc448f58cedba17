"""The pass constant-folding, and the values that it computes on demand."""
