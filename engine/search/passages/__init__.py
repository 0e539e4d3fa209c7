"""The passages of the best pages that say most about a query."""
