"""How a stored frame relates to the plane or sphere that it shows."""
