"""What the page says about comparisons of files and of pipelines."""
