"""Everything that a control can do. An action turns the page's state into the next address."""
