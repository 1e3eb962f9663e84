"""What commits say. It needs no ledger and no working tree."""
