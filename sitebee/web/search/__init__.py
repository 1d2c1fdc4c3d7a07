"""What visitors and programs search through: the page, its panel, the JSON API and MCP."""
