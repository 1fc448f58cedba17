"""The pass infer-symbolic: where symbols start, how they spread, and the steps that record them."""
