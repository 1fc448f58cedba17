"""What panels are built from: regions, live parts and shared components."""
