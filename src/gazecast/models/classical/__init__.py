"""The classical models of both papers. Each is a function from a `Sight` to a map; docs/models.md lists departures."""
