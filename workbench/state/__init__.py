"""What the page shows, worked out from its address: plain Python that knows nothing of Dash."""
