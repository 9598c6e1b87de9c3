"""What Retrogate stores: ledgers, drafts and the policy."""
