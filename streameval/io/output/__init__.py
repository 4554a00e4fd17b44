"""Results as text for terminals, spreadsheets and notebooks."""
