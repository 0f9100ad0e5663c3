"""Which classes belong to a Doc, and the extensions that show them."""
